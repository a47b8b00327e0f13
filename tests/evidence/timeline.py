"""Both clouds' functions at work, where the order of things matters."""

import json
from datetime import UTC, datetime, timedelta

from netmend.errors import TryAgain
from netmend.handlers import gcp
from netmend.sandbox.gcp import sink_event

STEP = 5  # seconds. CloudTrail and S3 give whole ones, so two steps in the same second have no order.
QUIET = 600  # longer than `settle`


class Timeline:
    """Events and S3 objects are dated by netmend's clock, so `world.wait` moves them all on."""

    def __init__(self, world, monkeypatch):
        self.world = world

        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + timedelta(seconds=world.skew)

        monkeypatch.setattr("netmend.sandbox.aws.envelopes.datetime", Clock)
        monkeypatch.setattr("netmend.sandbox.gcp.audit.datetime", Clock)
        monkeypatch.setattr("moto.s3.models.utcnow", lambda: Clock.now(UTC).replace(tzinfo=None))
        self.topic = world.aws.client("sns").create_topic(Name="netmend")["TopicArn"]
        self._settings = {"undeclared": "remove", "notify": {"sns": self.topic}}
        self._to_retry = []

    def configure(self, **settings):
        """Change these settings, and keep the rest."""
        self._settings |= settings
        self.world.configure(**self._settings)

    def step(self):
        self.world.wait(STEP)

    def take_events(self):
        """Events that are taken and never heard are lost."""
        return [*self.world.aws.take_events(), *self.world.google.take_events()]

    def hear(self, events=None):
        """Deliver these events, or else all so far. Gives the findings."""
        self.step()
        findings = []
        for event in self.take_events() if events is None else events:
            if "protoPayload" not in event:
                findings += self.world.handle(event)["findings"]
                continue
            try:
                findings += gcp.remediate(sink_event(event)["data"])["findings"]
            except TryAgain:  # Pub/Sub delivers it again
                self._to_retry.append(event)
        self.step()
        return findings

    def sweep(self):
        self.step()
        answer, _ = gcp.backfill("POST", json.dumps({"scheduled": True}).encode())
        findings = [*self.world.sweep(), *answer["findings"]]
        self.step()
        return findings

    def calm(self):
        """Deliver everything, and sweep until all that waits has had its turn. Gives the findings."""
        findings = []
        for _ in range(2):
            retries, self._to_retry = self._to_retry, []
            findings += [*self.hear([*retries, *self.take_events()]), *self.sweep()]
            self.world.wait(QUIET)
        return [*findings, *self.sweep()]

    def begin(self):
        """Let netmend learn what is declared and tag it, and leave that well in the past."""
        self.take_events()
        self.sweep()
        self.world.wait(7200)
        self.world.forget()

    def messages(self):
        return [each.params["Message"] for each in self.world.aws.calls if each.action == "Publish"]

    def writes(self):
        """netmend's writes, other than tags."""
        return [each for each in self.world.writes() if not each.endswith("Tags")]


def reasons(findings):
    """The reasons that netmend gave for leaving things alone, other than waits."""
    return {each["reason"] for each in findings if each["reason"] and each["outcome"] != "waiting"}
