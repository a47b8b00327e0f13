"""During an upgrade, and after a roll-back, the released code meets today's store."""

import pytest

from tests.released.code import ReleasedCode
from tests.world import BUCKET, group_resource, outcomes, rule_resource


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return ReleasedCode(tmp_path_factory.mktemp("release"))


@pytest.fixture
def group(world, released):
    """The released functions protect it."""
    group = world.group(22)
    world.write_state(group_resource(group), rule_resource(group, 22))
    assert released.backfill().returncode == 0
    assert "netmend:address" in world.tags(group, 22)
    world.forget()
    return group


@pytest.mark.parametrize("is_of_all", [True, False])
def test_a_pause_by_the_released_cli_stops_the_new_functions(world, released, group, is_of_all):
    world.close(group, 22)
    world.deliver()  # migrates, and counts a repair in the controls
    which = "--all" if is_of_all else group

    assert released.cli("pause", which).returncode == 0

    world.forget()
    world.close(group, 22)
    assert outcomes(world.deliver()) == [("missing", "held", "paused")]
    assert world.ports(group) == []


@pytest.mark.parametrize("is_of_all", [True, False])
def test_a_pause_by_the_new_cli_stops_the_released_functions(world, released, group, is_of_all):
    which = "--all" if is_of_all else group
    world.cli("pause", which)
    world.close(group, 22)

    assert (released.backfill().returncode, world.ports(group)) == (0, [])

    world.cli("unpause", which)

    assert (released.backfill().returncode, world.ports(group)) == (0, [22])


def test_the_released_functions_stop_at_a_migrated_store_until_it_is_rolled_back(world, released, group):
    def stored():
        return {each["Key"] for each in world.s3.list_objects_v2(Bucket=BUCKET, Prefix="store/")["Contents"]}

    def body_of(key):
        return world.s3.get_object(Bucket=BUCKET, Key=key)["Body"].read()

    kept = ("store/journal/", "store/controls.json")
    before = {key: body_of(key) for key in stored() if not key.startswith(kept)}
    world.close(group, 22)
    [repair] = world.deliver()
    world.close(group, 22)

    assert ("Upgrade netmend" in released.backfill().stderr, world.ports(group)) == (True, [])

    for key in (each for each in stored() if not each.startswith(kept)):
        world.s3.delete_object(Bucket=BUCKET, Key=key)
    for key, body in before.items():
        world.put(key, body)

    assert (released.backfill().returncode, world.ports(group)) == (0, [22])
    assert repair["journal_id"] in released.cli("log").stdout
