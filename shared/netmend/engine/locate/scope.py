"""What a backfill or a plan covers."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

from msgspec import Struct

from netmend.clouds.access import Clouds
from netmend.declared.snapshot import Snapshot
from netmend.errors import CloudError, InvalidInput, located
from netmend.kinds import spelling
from netmend.kinds.interface import AnyKind
from netmend.kinds.registry import KINDS, yaml_key_of
from netmend.model.documents import Form
from netmend.model.targets import Cloud, Place, Pointer, Target


class Scope(Form, frozen=True):
    """An empty list means all. An account is a project on Google."""

    accounts: Sequence[str] = ()
    regions: Sequence[str] = ()
    kinds: Sequence[str] = ()
    targets: Sequence[str] = ()

    def has_kind(self, kind: AnyKind) -> bool:
        return not self.kinds or kind.name in self.kinds

    def holds(self, place: Place) -> bool:
        in_account = not self.accounts or place.account in self.accounts
        return in_account and (not self.regions or place.region in self.regions)


class Scoped(Struct, frozen=True):
    pointers: tuple[Pointer, ...]
    errors: Sequence[str] = ()


def pointer_to(name: str) -> Pointer:
    """From an id or a path as a person types it."""
    _, is_path, path = name.strip().partition("projects/")
    target = is_path + path if is_path else name.strip().lower()
    with located(f"`{name}`"):
        if not (found := yaml_key_of(target)):
            raise InvalidInput("not a target; give an id such as sg-0abc1234, or a path such as projects/...")
        kind, key = found
        if not is_path:
            spelling.cloud_id(target, kind.yaml[key].ids.rstrip("*"))
        return Pointer(kind.name, target, kind.place_of(target))


def expand(clouds: Clouds, snapshot: Snapshot, reaches: Collection[Cloud], scope: Scope) -> Scoped:
    """Reads no target. A place that has selectors gets one pointer for all that is in it."""
    if scope.targets:
        return Scoped(tuple(_named(clouds, snapshot, reaches, scope)))
    targets = snapshot.targets()
    pointers, errors = [], []
    for kind in (each for each in KINDS.values() if each.cloud in reaches and scope.has_kind(each)):
        try:
            selected = set(_selected_places(clouds, snapshot, scope, kind, targets))
            pointers += [Pointer(kind.name, "", place) for place in sorted(selected)]
            for target in (each for each in targets if each.kind == kind.name):
                place = clouds.located(kind.cloud, target.place)
                if scope.holds(place) and kind.read_scope(place) not in selected:
                    pointers.append(Pointer(kind.name, target.id, target.place))
        except CloudError as error:
            errors.append(str(error))
    return Scoped(tuple(pointers), errors)


def _named(clouds: Clouds, snapshot: Snapshot, reaches: Collection[Cloud], scope: Scope) -> Iterator[Pointer]:
    for pointer in map(pointer_to, scope.targets):
        kind, target = KINDS[pointer.kind], snapshot.target(pointer.id)
        if kind.cloud not in reaches:
            raise InvalidInput(f"{pointer.id} is on the other cloud; ask the function there")
        if not target and not snapshot.selectors(kind.name, pointer.place):
            raise InvalidInput(
                f"No source declares {pointer.id}. `netmend check` shows what they do declare."
            )
        place = target.place if target else pointer.place
        if scope.has_kind(kind) and scope.holds(clouds.located(kind.cloud, place)):
            yield Pointer(kind.name, pointer.id, place)


def _selected_places(
    clouds: Clouds, snapshot: Snapshot, scope: Scope, kind: AnyKind, targets: Sequence[Target]
) -> Iterator[Place]:
    """A selector with no place of its own applies in each place that a target or the scope names."""
    selectors = snapshot.selectors(kind.name, Place())
    if not selectors:
        return
    known = {kind.read_scope(each.place) for each in targets if KINDS[each.kind].cloud == kind.cloud}
    known.update(Place(*each) for each in product(scope.accounts or [""], scope.regions or [""]))
    for selector, place in product({each.place for each in selectors}, known):
        if selector.agrees_with(place):
            found = clouds.located(kind.cloud, selector.filled_from(place))
            if found.account and scope.holds(found):
                yield found
