"""From requests to the declared targets that they point at."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from netmend.clouds.access import Clouds
from netmend.declared.catalog import Catalog
from netmend.declared.selectors import selects
from netmend.declared.sources import is_source
from netmend.engine.locate.scope import Scope, expand
from netmend.engine.locate.visits import Trigger, Visit
from netmend.errors import CloudError
from netmend.kinds.registry import KINDS
from netmend.model.items import Labels
from netmend.model.targets import Cloud, Place, Pointer, Request, Target


class Failure(Struct, frozen=True):
    message: str
    requests: Collection[Request] = ()  # those that have to be delivered again


class Located(Struct, frozen=True):
    visits: Sequence[Visit]
    named: Collection[str]  # every id that was pointed at, on either cloud
    relevant: set[Request]  # those that point at something declared, or may on a later read
    touched: Sequence[tuple[str, Request]]  # each target's id, declared or not, and what named it
    failures: Sequence[Failure]


class _Hit(Struct, frozen=True):
    request: Request
    pointer: Pointer
    target: Target | None  # None: nothing declares it
    is_guessed: bool = False
    labels: Labels | None = None


def locate(
    clouds: Clouds, catalog: Catalog, reaches: Collection[Cloud], requests: Iterable[Request]
) -> Located:
    pointed: dict[tuple[str, Place], list[tuple[Request, Pointer]]] = defaultdict(list)
    failures: list[Failure] = []
    for request in dict.fromkeys(requests):
        if request.cause in ("sweep", "manual"):
            catalog.checked()
        changed, wide = _changed_by(catalog, request.source)
        if wide:
            scoped = expand(clouds, catalog.checked(), reaches, Scope(kinds=sorted(wide)))
            changed += scoped.pointers
            failures += map(Failure, scoped.errors)
        for pointer in (*request.pointers, *changed):
            pointed[pointer.kind, pointer.place].append((request, pointer))

    hits: list[_Hit] = []
    relevant: set[Request] = set()
    for (kind, place), some in pointed.items():
        if kind not in KINDS or KINDS[kind].cloud not in reaches:
            continue
        try:
            resolved = KINDS[kind].resolve(
                clouds, place, [pointer for _, pointer in some], lambda key: _holders_of(catalog, key)
            )
            relevant.update(request for request, pointer in some if pointer in resolved)
            for request, pointer in some:
                for each in resolved.get(pointer, [pointer]):
                    hits += (_one if each.id else _all_in_place)(clouds, catalog, request, each)
        except CloudError as error:
            failures.append(Failure(str(error), [request for request, _ in some]))

    visits = _visits(hits)
    named = {pointer.id for some in pointed.values() for _, pointer in some}
    return Located(
        visits,
        named | {each.target.id for each in visits},
        relevant | {each.request for each in hits if each.target},
        [(each.pointer.id, each.request) for each in hits],
        failures,
    )


def _changed_by(catalog: Catalog, source: str) -> tuple[list[Pointer], set[str]]:
    """The targets that a written source changed, and the kinds in which it may have changed any target."""
    if not source or not is_source(catalog.snapshot.config, source):
        return [], set()
    snapshot = catalog.checked()
    record = snapshot.digest.sources.get(source)
    pointers, wide = [], {*catalog.changed.selected_kinds, *(record.selected_kinds if record else ())}
    for changed in sorted({*catalog.changed.ids, *(record.changed if record else ())}):
        if target := snapshot.target(changed):
            pointers.append(Pointer(target.kind, target.id, target.place))
        elif snapshot.entry(changed).tags:  # on an item, and only the cloud knows which target has that item
            wide.update(kind.name for kind in KINDS.values() if changed.startswith(kind.tagged_ids))
    return pointers, wide


def _holders_of(catalog: Catalog, key: str) -> Sequence[str]:
    return catalog.snapshot.holders_of(key) or catalog.checked().holders_of(key)


def _one(
    clouds: Clouds, catalog: Catalog, request: Request, pointer: Pointer, labels: Labels | None = None
) -> Iterator[_Hit]:
    # The event for the state that declares it may still be on its way.
    declared = catalog.snapshot.target(pointer.id) or catalog.checked().target(pointer.id)
    if declared and not declared.place.agrees_with(pointer.place):
        return
    if not declared and not catalog.snapshot.selectors(pointer.kind, pointer.place):
        yield _Hit(request, pointer, None)
        return
    given = declared.place.filled_from(pointer.place) if declared else pointer.place
    target = Target(pointer.kind, pointer.id, clouds.located(KINDS[pointer.kind].cloud, given))
    yield _Hit(request, pointer, target, not given.is_known, labels)


def _all_in_place(clouds: Clouds, catalog: Catalog, request: Request, pointer: Pointer) -> Iterator[_Hit]:
    kind, snapshot = KINDS[pointer.kind], catalog.checked()
    for target in snapshot.targets(kind.name):
        if clouds.located(kind.cloud, target.place).agrees_with(pointer.place):
            yield from _one(clouds, catalog, request, replace(pointer, id=target.id, place=target.place))
    if selectors := snapshot.selectors(kind.name, pointer.place):
        for found, labels in kind.survey(clouds, pointer.place, None):
            if any(selects(each.selector, labels) for each in selectors):
                place = kind.place_of(found).filled_from(pointer.place)
                yield from _one(clouds, catalog, request, replace(pointer, id=found, place=place), labels)


def _visits(hits: Iterable[_Hit]) -> list[Visit]:
    by_target: dict[Target, list[_Hit]] = defaultdict(list)
    for hit in hits:
        if hit.target:
            by_target[hit.target].append(hit)
    return [
        Visit(
            target,
            [Trigger(each.request, each.pointer.touched) for each in some],
            all(each.is_guessed for each in some),
            next((each.labels for each in some if each.labels), None),
        )
        for target, some in by_target.items()
    ]
