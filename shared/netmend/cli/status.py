"""`status`."""

from collections import defaultdict

from netmend.cli.findings import hand_back_sections
from netmend.cli.output import Line, Report, Section, indented
from netmend.cli.pauses import in_words, shown
from netmend.cli.session import Session
from netmend.model.text import counted, timestamp
from netmend.operations.status import status as status_of


def status(session: Session) -> Report:
    found = status_of(session.store, session.clouds.now())
    lines: dict[str, list[Line]] = defaultdict(list)
    for name, each in sorted(found.pauses.items()):
        lines[in_words(name)].append(Line(f"paused until {timestamp(each.until)}: {each.reason}", "yellow"))
    for held in found.holds:
        lines[held.target] += [Line(f"! {held.item}  ({held.reason})", "red"), *indented(held.hint, "")]
    counts = (
        counted(len(found.pauses), "pause"),
        counted(len(found.holds), "hold"),
        counted(len(found.hand_backs), "id"),
    )
    return Report(
        [*(Section(title, some) for title, some in lines.items()), *hand_back_sections(found.hand_backs)],
        "{}, {} and {} to hand back, in {}".format(*counts, session.store.root),
        errors=found.errors,
        extra={
            "pauses": [shown(name, each) for name, each in sorted(found.pauses.items())],
            "holds": found.holds,
            "hand_backs": found.hand_backs,
        },
    )
