"""Returning an item to Terraform when it has a new id."""

import json
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from netmend.model.claims import Claim, Declared
from netmend.model.items import Item
from netmend.model.text import printable, quoted
from netmend.records.ledger import HandBack


def hand_backs(declared: Declared, ids: Iterable[tuple[Item, str]]) -> list[HandBack]:
    """`ids` pairs each live item with its id."""
    by_id = [each.claim for each in declared.claims if each.claim.import_prefix is not None]
    live = dict(ids) if by_id else {}
    standalone = (each.claim for each in declared.claims if each.claim.origin == "standalone")
    standing = [claim for claim in standalone if claim.status != "former"]
    known_ids = {claim.cloud_id for claim in standing}
    items, addresses = {each.item for each in standing}, {(each.source, each.address) for each in standing}

    def is_owed(claim: Claim) -> bool:
        if live.get(claim.item) in (None, "", claim.cloud_id) or live[claim.item] in known_ids:
            return False
        if claim.status == "former":  # unless another resource has taken over the item or the address
            return claim.item not in items and (claim.source, claim.address) not in addresses
        return claim.status == "current"

    return [_owed(claim, live[claim.item]) for claim in filter(is_owed, by_id)]


def steps(owed: Sequence[HandBack]) -> str:
    """For items of one state. They share one apply, which fails on any that is left out."""
    lines = [
        "Terraform does not know the new id, so its next apply fails as a duplicate. Hand it back, together "
        "with any others in this state that `netmend status` lists:",
        *(f"terraform state rm {quoted(printable(each.address))}" for each in owed if each.is_in_state),
        "# Put this in the root module, and delete it after the apply:",
    ]
    for each in owed:
        if not each.is_in_state:
            lines.append(f"# {each.id} has left state. If it was meant to go, remove it by hand instead.")
        lines += [
            "import {",
            f"  to = {printable(each.address)}",
            f"  id = {json.dumps(each.import_id)}",
            "}",
        ]
    return "\n".join([*lines, "terraform apply"])


def _owed(claim: Claim, new_id: str) -> HandBack:
    import_id, is_in_state = f"{claim.import_prefix}{new_id}", claim.status != "former"
    owed = HandBack(claim.target, claim.source, claim.address, new_id, import_id, is_in_state)
    return replace(owed, hint=steps([owed]))
