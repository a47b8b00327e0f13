"""A bucket holds more than states and declarations, and one bad file is only its own trouble."""

import pytest

from netmend.declared import state
from tests.world import group_resource, rule_resource

FOREIGN = {
    "a chart's values": "replicaCount: 2\nimage: {tag: latest}\n",
    "with a version": "version: '3.8'\nservices: {}\n",
    "several documents": "kind: Service\n---\nkind: Deployment\n",
    "a template": "name: {{ .Release.Name }}-{{ x }}\n",
    "a list": "- hosts: all\n",
    "a nested key of ours": "aws: {security_groups: [web]}\n",
    "an empty file": "",
}
PERHAPS_OURS = {
    "a misspelt key": "version: 1\nsecurity_group: {}\n",
    "another case": "version: 1\nSecurity_Groups: {}\n",
    "a torn file": "version: 1\nsecurity_groups: {sg-0abc1234: {ingress: [\n",
    "a later version": "version: 2\nsecurity_groups: {}\n",
}


@pytest.fixture
def group(world):
    group = world.group(22)
    world.write_state(group_resource(group), rule_resource(group, 22))
    world.settle()
    return group


@pytest.mark.parametrize("body", FOREIGN.values(), ids=FOREIGN)
def test_another_tools_yaml_stops_no_repair_and_check_names_it(world, group, body):
    world.put("states/values.yaml", body)
    world.close(group, 22)

    world.deliver()

    assert world.ports(group) == [22]
    checked = world.json("check").json
    assert checked["errors"] == []
    assert any('exclude: ["s3://acme/states/values.yaml"]' in each for each in checked["remarks"])


@pytest.mark.parametrize("body", PERHAPS_OURS.values(), ids=PERHAPS_OURS)
def test_yaml_that_may_be_meant_for_netmend_is_an_error_and_holds_repairs(world, group, body):
    world.put("states/values.yaml", body)
    world.close(group, 22)

    world.deliver()

    assert world.ports(group) == []
    assert "values.yaml" in world.json("check").json["errors"][0]


def test_a_declaration_that_is_emptied_by_accident_does_not_give_way_to_state(world, group):
    world.write_yaml(security_groups={group: {"ingress": []}})
    world.close(group, 22)
    world.deliver()

    for body in ("", "replicaCount: 2"):
        world.put("states/declared.yaml", body)
        world.cli("apply", "--yes")

    assert world.ports(group) == []


def test_a_file_that_is_listed_by_name_is_never_passed_over(world, group):
    world.put("values.yaml", FOREIGN["a chart's values"])
    world.configure(sources=["s3://acme/states/", "s3://acme/values.yaml"])

    assert "unknown key" in world.json("check").json["errors"][0]


def test_a_fault_in_a_reader_is_that_sources_alone_and_quotes_nothing(world, group, monkeypatch):
    def read_state(body, source, real=state.read_state):
        return {}["hunter2"] if source.endswith("odd.tfstate") else real(body, source)

    monkeypatch.setattr(state, "read_state", read_state)
    world.write_state(name="odd")
    world.close(group, 22)

    world.deliver()

    assert world.ports(group) == [22]
    [error] = world.json("check").json["errors"]
    assert "odd.tfstate" in error
    assert "hunter2" not in error
