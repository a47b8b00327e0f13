"""What locating gives: targets, each with the reasons to read it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from netmend.kinds.registry import KINDS
from netmend.model.batches import batched
from netmend.model.items import Labels
from netmend.model.targets import ANYWHERE, NO_ITEM, Cause, Place, Pointer, Request, Target, Touched

BATCH_SIZE = 200


class Trigger(Struct, frozen=True):
    """One request, as it concerns one target."""

    request: Request
    touched: Touched


class Visit(Struct, frozen=True):
    """A target, and every reason to read it."""

    target: Target
    triggers: Sequence[Trigger]
    is_guessed: bool = False  # its place comes from the credentials
    labels: Labels | None = None

    @property
    def causes(self) -> set[Cause]:
        return {each.request.cause for each in self.triggers}

    @property
    def requests(self) -> list[Request]:
        return [each.request for each in self.triggers]

    def pointer(self, touched: Touched = NO_ITEM) -> Pointer:
        place = ANYWHERE if self.is_guessed else self.target.place
        return Pointer(self.target.kind, self.target.id, place, touched)


def batches_of(visits: Iterable[Visit]) -> Iterator[Sequence[Visit]]:
    """Those that one call can read."""
    together: dict[tuple[str, Place], list[Visit]] = defaultdict(list)
    for visit in sorted(visits, key=lambda each: each.target):
        together[visit.target.kind, KINDS[visit.target.kind].read_scope(visit.target.place)].append(visit)
    for some in together.values():
        yield from batched(some, BATCH_SIZE)
