"""Journal entries and target records in the first released format, which every later release has to read."""

import json
from datetime import UTC, datetime

from benchmarks.estate import Group, Json, Rule
from netmend.model.targets import Place


def journal_entry(group: Group, place: Place, source: str, time: float) -> tuple[str, bytes]:
    """A missing rule that was put back. Gives the key in the store and the body, as do the others."""
    rule, entry_id = group.rules[-1], _journal_id(group, time)
    ports = {"from_port": rule.port, "to_port": rule.port}
    item = {"type": "rule", "direction": "ingress", "protocol": "tcp", **ports, "peer": rule.cidr}
    address = _address(group)
    claim = {"item": item, "target": group.id, "source": source, "address": address, "place": ["", ""]}
    finding = {
        "target": group.id,
        "kind": "security_group",
        "account": place.account,
        "region": place.region,
        "item": _key(rule),
        "drift": "missing",
        "outcome": "repaired",
        "reason": None,
        "before": None,
        "after": {**item, "id": rule.id, "text": _key(rule)},
        "declared_by": address,
        "source": source,
        "actor": f"arn:aws:iam::{place.account}:role/developer",
        "journal_id": f"{entry_id}.1",
        "hint": None,
        "time": f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "resource": f"aws_security_group.{group.name}",
        "seconds_to_repair": 0.4,
    }
    change = {"drift": "missing", "before": None, "after": {"item": item}, "claim": claim}
    entry = {
        "id": entry_id,
        "time": time,
        "target": {"kind": "security_group", "id": group.id, "place": [place.account, place.region]},
        "lines": [{"change": change, "finding": finding}],
        "undoes": "",
    }
    return f"journal/{entry_id}.json", _encoded(entry)


def repaired(group: Group, time: float) -> tuple[str, bytes]:
    return _target(group, [time])


def held(group: Group, place: Place, time: float) -> tuple[str, bytes]:
    """The group's last rule is missing again, after as many repairs as an hour allows."""
    key = _key(group.rules[-1])
    sighting = {
        "since": time,
        "actor": f"arn:aws:iam::{place.account}:role/developer",
        "event_time": time,
        "is_explained": True,
        "told": ["repeat_limit"],
        "hold": {"outcome": "held", "reason": "repeat_limit", "hint": f"{key} was repaired 3 times."},
    }
    repairs = [time - 3, time - 2, time - 1]
    return _target(group, repairs, sightings={f"missing {key}": sighting}, lost={key: time})


def handed_back(group: Group, source: str, new_id: str, time: float) -> tuple[str, bytes]:
    """The group's last rule was put back under an id that its state does not know."""
    hand_back = {
        "target": group.id,
        "source": source,
        "address": _address(group),
        "id": new_id,
        "import_id": new_id,
        "is_in_state": True,
        "hint": "Terraform does not know the new id.",
    }
    return _target(group, [time], hand_backs=[hand_back])


def _target(group: Group, repairs: list[float], **fields: object) -> tuple[str, bytes]:
    keys = [_key(group.rules[-1])]
    record: Json = {
        "lease": None,
        "pending": [],
        "sightings": {},
        "repairs": {_journal_id(group, time): {"time": time, "keys": keys} for time in repairs},
        "judged": {},
        "lost": {},
        "noticed": {},
        "hand_backs": [],
        "follow_up_due": 0,
    }
    return f"targets/{group.id}.json", _encoded(record | fields)


def _journal_id(group: Group, time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y%m%d-%H%M%S}-{int(time % 1 * 1000):03}{group.number:06x}"


def _key(rule: Rule) -> str:
    return f"ingress tcp {rule.port} from {rule.cidr}"


def _address(group: Group) -> str:
    return f"aws_vpc_security_group_ingress_rule.{group.name}_{group.rules[-1].port}"


def _encoded(record: Json) -> bytes:
    return json.dumps({**record, "version": 1}, separators=(",", ":")).encode()
