"""`adopt`."""

from collections.abc import Sequence
from typing import Any

import yaml

from netmend.cli.output import Line, Report, Section
from netmend.cli.session import Session
from netmend.declared.shelf import Shelf
from netmend.engine.locate.scope import pointer_to
from netmend.errors import NetmendError
from netmend.kinds.registry import KINDS
from netmend.model.targets import Place, Target
from netmend.model.text import matches

_NO_WRAPPING = 2**16


def adopt(session: Session, names: Sequence[str], account: str, region: str) -> Report:
    known = Shelf.as_stored(session.store)
    declaration: dict[str, Any] = {"version": 1}
    for pointer in map(pointer_to, names):
        kind = KINDS[pointer.kind]
        place = pointer.place.filled_from(Place(account, region)).filled_from(known.entry(pointer.id).place)
        target = Target(kind.name, pointer.id, session.clouds.located(kind.cloud, place))
        live = kind.read(session.clouds, target.place, {target.id: ()})[target.id]
        if live is None:
            way_out = " Pass --account or --region if it is elsewhere." if kind.cloud == "aws" else ""
            raise NetmendError(f"{target.id} was not found in {target.place}.{way_out}")
        where = (
            {"account": target.place.account, "region": target.place.region} if kind.cloud == "aws" else {}
        )
        key = next(name for name, each in kind.yaml.items() if matches(each.ids, target.id))
        declaration.setdefault(key, {})[target.id] = where | kind.adopt(target, live)
    text = yaml.safe_dump(declaration, sort_keys=False, default_flow_style=None, width=_NO_WRAPPING)
    return Report(
        [Section("", [Line(each) for each in text.splitlines()], "yaml")], extra={"declaration": declaration}
    )
