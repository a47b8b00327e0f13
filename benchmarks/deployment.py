"""An estate in one region of the sandbox, whose states netmend has read."""

from benchmarks import estate
from benchmarks.estate import Json
from benchmarks.lab import Lab
from benchmarks.stack import Stack

GROUPS_PER_STATE = 200


class Deployment(Stack):
    def __init__(self, lab: Lab, rules: int, region: str = "us-east-1") -> None:
        super().__init__(lab, region, {})
        self.groups = estate.groups_of(rules)
        self.restore()
        for start in range(0, len(self.groups), GROUPS_PER_STATE):
            some = self.groups[start : start + GROUPS_PER_STATE]
            self.put(f"states/{start}.tfstate", estate.state(*estate.resources(some, region)))
        self.refresh(self.groups[-1])

    def declare(self, *resources: Json) -> None:
        self.put("states/more.tfstate", estate.state(*resources))
        self.refresh(self.groups[-1])

    def restore(self) -> None:
        self.lab.aws.seed(estate.described(self.groups), region=self.region)
