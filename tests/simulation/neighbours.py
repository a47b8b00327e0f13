"""What else lies in a large organisation's bucket. None of it has a say in any of the world's targets."""

from netmend.sandbox.states import lock, resource, state
from tests.simulation import trail
from tests.simulation.bucket import STATES

STRAY, BROKEN, LOCKED = "stray", "broken", "always locked"

_UNRELATED = state(resource("aws_s3_bucket.logs", id="logs"))
_OBJECTS = {
    STRAY: {"values.yaml": b"replicaCount: 2", "README": b"Hello", "logs/state": _UNRELATED},
    BROKEN: {"encrypted.tfstate": b'{"serial": 1, "lineage": "a", "encrypted_data": "AAAA"}'},
    LOCKED: {"stuck.tfstate": _UNRELATED},
}


def move_in(world):
    world.neighbours_came = world.scheduler.now
    for kind in world.settings.neighbours:
        for key, body in _OBJECTS[kind].items():
            world.bucket.put(STATES + key, body)
            world.function.publish_object(trail.object_event(STATES + key))
    if LOCKED in world.settings.neighbours:
        url, held = STATES + "stuck.tfstate", lock(created=world.scheduler.now)
        if world.settings.locks == "table":
            world.lock_table[url] = held
        else:
            world.bucket.put(f"{url}.tflock", held)
