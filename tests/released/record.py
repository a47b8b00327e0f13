"""Has a release write a store with every kind of record, and note its public surface. All of it is synthetic.

Copy this folder into a checkout of the release, and run there, with that checkout's package installed:

    RECORD_TO=FOLDER pytest tests/released/record.py
"""

import json
import os
import re
import time
from pathlib import Path
from unittest.mock import patch

import pytest

from netmend.clouds.aws import Ec2
from netmend.sandbox.estate import MTLS, PROXY, SSL_POLICY
from netmend.sandbox.states import resource
from tests.kinds.test_network_acl import Acls, acl_resource, entry_resource
from tests.released import surface
from tests.world import BUCKET, group_resource, rule_resource, vpc_rule_resource

ANYONE, OFFICE = "0.0.0.0/0", "10.0.0.0/8"
SETTINGS = {"undeclared": "remove", "trust_inline": ["aws_security_group.inline"]}


class Crash(BaseException):
    pass


def test_record_the_surface(world):
    _save("surface.json", surface.of(world))


def test_record_a_store(world):
    world.configure(**SETTINGS)
    scenes = _former, _absorbed, _reverted, _inline, _undone, _handed_back, _repeated, _moved, _vanished
    names = {}
    for scene in (*scenes, _selected, _paused):
        names |= scene(world)
    names |= _pending(world)
    messages = _queued(world, names)

    for each in world.s3.list_objects_v2(Bucket=BUCKET)["Contents"]:
        _write(each["Key"], world.s3.get_object(Bucket=BUCKET, Key=each["Key"])["Body"].read())
    ec2 = world.person
    network = ec2.describe_security_groups() | ec2.describe_security_group_rules()
    network |= ec2.describe_network_acls()
    del network["ResponseMetadata"]
    _save("network.json", network)
    _save("queue.json", messages)
    _save("answers.json", {command: world.json(command).json for command in ("status", "log")})
    _save("scene.json", {"time": time.time(), "settings": SETTINGS, "names": names})


def _declare(world, name, *resources):
    world.handle(world.write_state(*resources, name=name))
    world.forget()


def _former(world):
    """A rule that is still live, and that a refresh has dropped from state."""
    group = world.group(22, 443)
    _declare(world, "former", group_resource(group), rule_resource(group, 22), rule_resource(group, 443))
    _declare(world, "former", group_resource(group), rule_resource(group, 443))
    return {"former": group}


def _widened(world, name):
    group = world.group()
    rule = world.open(group, 22)
    _declare(world, name, group_resource(group), vpc_rule_resource(group, rule, 22))
    world.edit(group, rule, 22, ANYONE)
    return group, rule


def _absorbed(world):
    group, rule = _widened(world, "absorbed")
    world.cli("plan")
    _declare(world, "absorbed", group_resource(group), vpc_rule_resource(group, rule, 22, source=ANYONE))
    return {"absorbed": group, "absorbed rule": rule}


def _reverted(world):
    """Drift that was repaired, and that no state has. A late refresh may yet record it."""
    group, rule = _widened(world, "reverted")
    world.deliver()
    return {"reverted": group, "reverted rule": rule}


def _inline(world):
    """A list that Terraform itself has added to."""
    group = world.group(443)
    _declare(world, "inline", group_resource(group, "inline", ingress=[443]))
    world.open(group, 8443, by=world.terraform)
    _declare(world, "inline", group_resource(group, "inline", ingress=[443, 8443]))
    return {"inline": group}


def _revoked(world, name):
    group = world.group(22)
    _declare(world, name, group_resource(group), rule_resource(group, 22))
    world.close(group, 22)
    return group


def _undone(world):
    group = _revoked(world, "undone")
    [finding] = world.deliver()
    assert world.cli("undo", finding["journal_id"], "--yes").status == 0
    return {"undone": group}


def _handed_back(world):
    group = world.group()
    rule = world.open(group, 5432)
    _declare(world, "handed-back", group_resource(group), vpc_rule_resource(group, rule, 5432))
    world.close(group, 5432)
    world.deliver()
    return {"handed back": group}


def _repeated(world):
    group = _revoked(world, "repeated")
    world.deliver()
    for _ in range(3):
        if world.ports(group):
            world.forget()
            world.close(group, 22)
            world.deliver()
    return {"repeated": group}


def _moved(world):
    """A subnet's move that both ACLs' lists have absorbed, and an entry that was repaired."""
    acls = Acls(world)
    subnet = world.person.create_subnet(VpcId=world.vpc, CidrBlock="10.0.1.0/24")["Subnet"]["SubnetId"]
    private, public = acls.create(), acls.create()
    acls.move(subnet, private)
    acls.put(private, 100, "deny")

    def declare(home):
        lists = [
            acl_resource(acl, *[subnet] * (acl == home), name=f"aws_network_acl.{name}")
            for name, acl in (("private", private), ("public", public))
        ]
        _declare(world, "acls", *lists, entry_resource(private, 100, "deny"))

    declare(private)
    acls.put(private, 100, "allow", verb="replace")
    [repair] = world.deliver()
    acls.move(subnet, public)
    world.cli("plan")
    declare(public)
    return {"subnet": subnet, "private": private, "public": public, "entry repair": repair["journal_id"]}


def _vanished(world):
    world.google.add_server_tls_policy(MTLS)
    world.google.create(SSL_POLICY, profile="MODERN", minTlsVersion="TLS_1_2")
    world.google.create(PROXY, sslPolicy=SSL_POLICY)
    place = {"project": "acme", "region": "us-central1"}
    policy = resource(
        "google_compute_region_ssl_policy.modern",
        name="modern",
        profile="MODERN",
        min_tls_version="TLS_1_2",
        **place,
    )
    for mtls in (MTLS, ""):
        fields = {"name": "api", "ssl_policy": SSL_POLICY, "server_tls_policy": mtls}
        proxy = resource("google_compute_region_target_https_proxy.api", **fields, **place)
        _declare(world, "google", policy, proxy)
    world.google.change(SSL_POLICY, minTlsVersion="TLS_1_0")
    world.deliver()
    return {}


def _selected(world):
    group = world.group(443, name="edge-1")
    rules = {"ingress": [{"protocol": "tcp", "ports": 443, "from": OFFICE}]}
    world.handle(world.write_yaml(security_groups={"name:edge-*": rules}))
    return {"selected": group}


def _paused(world):
    group = _revoked(world, "paused")
    world.cli("pause", group, "--for", "2h", "--reason", "incident 7")
    world.deliver()
    return {"paused": group}


def _pending(world):
    """A worker that died just after its write."""
    group, call = _revoked(world, "pending"), Ec2.call

    def crash(ec2, operation, **request):
        answer = call(ec2, operation, **request)
        if operation.startswith("authorize"):
            raise Crash
        return answer

    with patch.object(Ec2, "call", crash), pytest.raises(Crash):
        world.deliver()
    return {"pending": group}


def _queued(world, names):
    """Messages that are still in the queue: second reads of each shape of event, and a follow-up."""
    world.forget()
    world.use_queue()
    group, acls = names["inline"], Acls(world)
    world.close(group, 443)
    world.open(group, 443)
    rule = world.rule(group, 443)["SecurityGroupRuleId"]
    world.person.create_tags(Resources=[rule], Tags=[{"Key": "Team", "Value": "web"}])
    acls.move(names["subnet"], names["public"])
    world.deliver()
    world.lock("former")
    world.close(names["former"], 443)
    world.deliver()
    world.unlock("former")
    messages = json.dumps([message for message, _ in world.take_queued()])
    return json.loads(re.sub(r" ua/[^\"]*retry-mode#standard", "", messages))  # that part describes the host


def _save(name, value):
    _write(name, (json.dumps(value, indent=1, sort_keys=True) + "\n").encode())


def _write(name, body):
    path = Path(os.environ["RECORD_TO"], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(body)
