"""The errors that netmend expects. Each message names the place and the way out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

Fault: TypeAlias = Literal[
    "denied",  # a permission is missing
    "quota",  # there is no room for the item
    "refused",  # the cloud will never accept the call
    "raced",  # the resource is no longer as it was read
    "transient",  # throttled or timed out; the call may or may not have taken effect
]


class NetmendError(Exception):
    """A problem to show to a person, without a traceback."""


class InvalidInput(NetmendError):
    """A config, source, event or request that cannot be used as it stands."""


class DamagedRecord(NetmendError):
    """A record in the store that this release cannot read, and so must not overwrite."""


class Contended(NetmendError):
    """A conditional write that lost to another writer."""


class CloudError(NetmendError):
    """A call that a cloud, or the local disk, did not carry out."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault


class Unanswered(CloudError):
    """A call that was sent, and may have been carried out, though nothing has said so."""

    def __init__(self, message: str) -> None:
        super().__init__("transient", message)


class StaleFingerprint(CloudError):
    """A Google resource has changed since it was read."""


class TryAgain(NetmendError):
    """Raised out of a function so that its trigger delivers the event again."""


def is_passing(error: NetmendError) -> bool:
    """Whether the same work may well succeed in a moment."""
    return isinstance(error, Contended | TryAgain) or (
        isinstance(error, CloudError) and error.fault == "transient"
    )


def is_denial(error: NetmendError) -> bool:
    return isinstance(error, CloudError) and error.fault == "denied"


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place in front of any complaint about input."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{place}: {error}") from None
