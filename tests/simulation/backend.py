"""One source in the bucket: writing it, and its lock."""

from netmend.sandbox.states import lock
from tests.simulation import trail
from tests.simulation.bucket import STATES


class Backend:
    def __init__(self, world, key):
        self._world, self._key, self.url = world, key, STATES + key

    def __str__(self):
        return self._key

    def write(self, body, state):
        """`state` is None if the body cannot be read."""
        world = self._world
        world.truth.note_state(self.url, world.bucket.put(self.url, body), state)
        world.scheduler.note(self, "now holds", state or "something torn")
        world.function.publish_object(trail.object_event(self.url))

    def delete(self):
        self._world.bucket.delete(self.url)
        self._world.truth.note_deletion(self.url)
        self._world.scheduler.note(self, "is deleted")
        self._world.function.publish_object(trail.object_event(self.url, "Deleted"))

    def lock(self, operation):
        """Gives the time, unless locks are off."""
        world = self._world
        if world.settings.locks == "off":
            return None
        body = lock(f"OperationType{operation}", world.scheduler.now)
        if world.settings.locks == "table":
            world.lock_table[self.url] = body
        else:
            world.bucket.put(f"{self.url}.tflock", body)
        world.truth.note_lock(self.url, is_held=True)
        world.scheduler.note(self, "is locked for", operation)
        return world.scheduler.now

    def unlock(self):
        world = self._world
        if world.settings.locks == "off":
            return
        if world.settings.locks == "table":
            del world.lock_table[self.url]
        else:
            world.bucket.delete(f"{self.url}.tflock")
        world.truth.note_lock(self.url, is_held=False)
        world.scheduler.note(self, "is unlocked")
