"""The ways into netmend, joined as its handlers and commands join them."""

from functools import partial

import msgspec

from netmend.declared.catalog import Catalog
from netmend.engine.locate.scope import Scope
from netmend.engine.mandate import Mandate
from netmend.engine.reconcile import Engine
from netmend.engine.repair import undo as undoing
from netmend.events.messages import body_of
from netmend.operations import accept as accepting
from netmend.operations import pauses
from netmend.operations.pauses import pause, unpause
from netmend.records import controls, journal, roster

__all__ = ["body_of", "controls", "journal", "pause", "unpause"]


def start_function(process, store, cloud, is_out_of_time):
    """Gives a function that lists a sweep's pointers, and one that reconciles requests."""
    mandate = Mandate.for_function(process.config.mode, cloud, has_queue=cloud == "aws")
    engine = Engine(process, store, process.config, mandate, is_out_of_time)
    return lambda: engine.expand(Scope()).pointers, engine.reconcile


def plan(process, store):
    return _command(process, store).sweep(Scope(), "manual")


def resume(process, store, target):
    pauses.resume(store, target, partial(_command, process, store), process.now())


def accept(process, store, finding_id):
    engine = _command(process, store)
    accepting.accept(engine, accepting.find(engine, finding_id))


def undo(process, store, journal_id):
    undoing.undo(process, store, Catalog(process, process.config, store), journal_id)


def sources_stored_in(key, body):
    """The ETag of each source that a write to the store says has been taken in."""
    rows = msgspec.json.decode(body, type=roster.Roster).sources if key.startswith(roster.FOLDER) else {}
    return {url: each.etag for url, each in rows.items()}


def journal_entry(body):
    return msgspec.json.decode(body, type=journal.JournalEntry)


def _command(process, store):
    return Engine(process, store, process.config, Mandate.for_command())
