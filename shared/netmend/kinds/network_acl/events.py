"""The CloudTrail records that point at an ACL."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from netmend.clouds.access import Clouds
from netmend.errors import InvalidInput
from netmend.kinds import spelling
from netmend.kinds.ec2 import TAG_CALLS, pointers_at, tag_pointers
from netmend.kinds.interface import HoldersOf, Resolved
from netmend.kinds.network_acl.cloud import describe
from netmend.kinds.network_acl.model import NAME, Attachment, build_entry, entry_key
from netmend.model.calls import Call
from netmend.model.targets import NO_ITEM, Made, Place, Pointer, Touched

CALLS = frozenset(
    {
        "CreateNetworkAclEntry",
        "ReplaceNetworkAclEntry",
        "DeleteNetworkAclEntry",
        "ReplaceNetworkAclAssociation",
        "CreateNetworkAcl",
        "DeleteNetworkAcl",
    }
)
TAGGED_IDS = ("acl-",)


def pointers(call: Call) -> list[Pointer]:
    if call.name in TAG_CALLS:
        return tag_pointers(NAME, call, TAGGED_IDS)
    acls = call.values("networkAclId")
    if call.name == "ReplaceNetworkAclAssociation" and acls:
        touched = Touched(ids=frozenset(call.values("newAssociationId")))
        return [replace(each, is_destination=True) for each in pointers_at(NAME, call, acls, "acl-", touched)]
    direction = "egress" if "true" in map(str.lower, call.values("egress")) else "ingress"
    keys = frozenset(entry_key(direction, number) for number in call.values("ruleNumber"))
    touched = Touched(keys, has_unnamed=not keys, made=frozenset(_made(call, direction)))
    return pointers_at(NAME, call, acls, "acl-", NO_ITEM if call.name == "CreateNetworkAcl" else touched)


def resolve(clouds: Clouds, place: Place, pointers: Sequence[Pointer], holders_of: HoldersOf) -> Resolved:
    """A move names only where the subnet went. The ACL that has drifted is the one that claims the subnet."""
    moves = [each for each in pointers if each.is_destination]
    acls = describe(clouds, place, sorted({each.id for each in moves}))
    return {
        move: _moved(move, [acl for acl in acls if acl["NetworkAclId"] == move.id], holders_of)
        for move in moves
    }


def _moved(pointer: Pointer, acls: Sequence[dict[str, Any]], holders_of: HoldersOf) -> list[Pointer]:
    subnets = {
        each["NetworkAclAssociationId"]: each["SubnetId"] for acl in acls for each in acl["Associations"]
    }
    moved = frozenset(subnet for association, subnet in subnets.items() if association in pointer.touched.ids)
    # Without the new association, as after a second move, any subnet there may be the one.
    holders = {acl for subnet in moved or subnets.values() for acl in holders_of(subnet)}
    made = frozenset(Made(Attachment(subnet, pointer.id)) for subnet in moved)
    touched = Touched(moved, made=made) if moved else Touched(perhaps=frozenset(subnets.values()))
    return [Pointer(NAME, acl, pointer.place, touched) for acl in sorted({pointer.id, *holders})]


def _made(call: Call, direction: str) -> Iterator[Made]:
    def given(name: str) -> str:
        return next(iter(call.values(name)), "")

    with suppress(InvalidInput, ValueError):  # a deletion has no values, and nor has a record that was cut
        protocol = spelling.protocol(given("aclProtocol"))
        ends = ("type", "code") if protocol in (spelling.ICMP, spelling.ICMPV6) else ("from", "to")
        span = spelling.span(protocol, *(int(given(each)) if given(each) else None for each in ends))
        block = given("cidrBlock") or given("ipv6CidrBlock")
        yield Made(
            build_entry(direction, int(given("ruleNumber")), given("ruleAction"), (protocol, *span), block)
        )
