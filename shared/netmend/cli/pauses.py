"""`pause` and `resume`."""

from netmend.cli.output import Line, Report, Section, tell
from netmend.cli.session import Session
from netmend.config import is_s3
from netmend.engine.locate.scope import pointer_to
from netmend.errors import InvalidInput, located
from netmend.model.text import parse_duration, printable, timestamp
from netmend.operations import pauses
from netmend.records.controls import EVERY_TARGET, Pause


def pause(session: Session, target: str | None, everything: bool, duration: str, reason: str) -> Report:
    name = _name(session, target, everything)
    with located("--for"):
        made = pauses.pause(
            session.store, name, parse_duration(duration), printable(reason), session.clouds.now()
        )
    if not is_s3(session.store.root):
        tell(
            "This store is local, so no function sees the pause. To stop them, pass their config with -c.",
            "yellow",
        )
    summary = f"Paused {in_words(name)} until {timestamp(made.until)}, in {session.store.root}"
    return Report(summary=summary, extra={"pauses": [shown(name, made)]})


def resume(session: Session, target: str | None, everything: bool) -> Report:
    name = _name(session, target, everything)
    accepted = pauses.resume(session.store, name)
    summary = f"Resumed {in_words(name)}."
    if pause := pauses.active(session.store, session.clouds.now()).get(EVERY_TARGET):
        summary += f" But everything stays paused until {timestamp(pause.until)}, or: netmend resume --all"
    trusted = [Section("Accepted as declared", [Line(each) for each in accepted], "text")] if accepted else []
    return Report(trusted, summary, extra={"accepted": accepted})


def _name(session: Session, target: str | None, everything: bool) -> str:
    if bool(target) == everything:
        raise InvalidInput("Name one target, or pass --all.")
    if not target:
        return EVERY_TARGET
    name = pointer_to(target).id
    if not pauses.is_known(session.store, name):
        tell(f"No source was last seen to name {name}. Check its spelling.", "yellow")
    return name


def in_words(name: str) -> str:
    return "every target" if name == EVERY_TARGET else name


def shown(name: str, pause: Pause) -> dict[str, str]:
    return {"target": name, "until": timestamp(pause.until), "reason": pause.reason}
