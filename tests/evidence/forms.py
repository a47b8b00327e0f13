"""One setting of each kind of resource, in each way that Terraform can write it.

Each is NARROW as configured. It can be made WIDE, or OTHER, by a person or by Terraform.
"""

import time

import pytest

from netmend.sandbox.states import resource
from tests.world import BUCKET, group_resource, rule_resource, vpc_rule_resource

NARROW, WIDE, OTHER = "narrow", "wide", "other"
BLOCKS = {NARROW: "10.9.0.0/24", WIDE: "0.0.0.0/0", OTHER: "172.16.0.0/12"}
ARN = "arn:aws:ec2:us-east-1:123456789012:"


class Form:
    """Subclasses give `target`, `values`, `_make`, `_read` and `resources`."""

    values = BLOCKS
    trust_inline = ()

    def __init__(self, timeline):
        self.timeline, self.world = timeline, timeline.world

    def start(self):
        self.timeline.configure(trust_inline=list(self.trust_inline))
        self.save(NARROW)
        self.timeline.begin()
        return self

    def live(self):
        names = {value: name for name, value in self.values.items()}
        return sorted(names[each] for each in self._read())

    def by_hand(self, value, by=None):
        self.timeline.step()
        self._make(self.values[value], by or self.world.person)
        self.timeline.step()

    def by_terraform(self, value):
        """The call alone, with no lock and no state."""
        self.by_hand(value, self.world.terraform)

    def save(self, value, name="main", state="network"):
        """Write a state with this value at an address that ends in `name`. Gives S3's event."""
        self.timeline.step()
        return self.world.write_state(*self.resources(self.values[value], name), name=state)

    def lock(self, state="network"):
        self.timeline.step()
        self.world.lock(state, created=time.time() + self.world.skew)

    def refresh(self, name="main"):
        """`terraform apply -refresh-only`"""
        self.lock()
        [value] = self.live()
        self.finish(value, name)

    def apply(self, value, state="network"):
        self.lock(state)
        self.by_terraform(value)
        self.finish(value, state=state)

    def finish(self, value, name="main", state="network"):
        """The end of a run of Terraform."""
        written = self.save(value, name, state)
        self.world.unlock(state)
        self.timeline.hear([written])

    def delete_state(self, state):
        key = f"states/{state}.tfstate"
        self.world.s3.delete_object(Bucket=BUCKET, Key=key)
        self.timeline.hear([self.world.aws.object_event(BUCKET, key, deleted=True)])


class VpcRule(Form):
    def __init__(self, timeline):
        super().__init__(timeline)
        self.target = self.world.group()
        self.id = self.world.open(self.target, 22, BLOCKS[NARROW], by=self.world.terraform)

    def _make(self, block, by):
        self.world.edit(self.target, self.id, 22, block, by)

    def _read(self):
        return [each["CidrIpv4"] for each in self.world.rules(self.target) if each["FromPort"] == 22]

    def group(self, block, name):
        """The group's own resource lists its rules, however they are written."""
        rule = {"protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_blocks": [block]}
        group = group_resource(self.target, name)
        group["instances"][0]["attributes"]["ingress"] = [rule]
        return group

    def resources(self, block, name):
        return [self.group(block, name), vpc_rule_resource(self.target, self.id, 22, name, block)]


class ClassicRule(VpcRule):
    """Terraform finds it by its values, so an apply replaces it, and a refresh never alters it."""

    def _make(self, block, by):
        [old] = self._read()
        if by is self.world.terraform:
            self.world.close(self.target, 22, old, by)
            self.id = self.world.open(self.target, 22, block, by)
        else:
            self.world.edit(
                self.target, self.world.rule(self.target, 22)["SecurityGroupRuleId"], 22, block, by
            )

    def resources(self, block, name):
        rule = rule_resource(self.target, 22, name, block, security_group_rule_id=self.id)
        return [self.group(block, name), rule]


class InlineRule(ClassicRule):
    trust_inline = ("aws_security_group.*",)

    def resources(self, block, name):
        return [self.group(block, name)]


class AclEntry(Form):
    def __init__(self, timeline):
        super().__init__(timeline)
        self.target = new_acl(self.world)
        self.world.terraform.create_network_acl_entry(**self.entry(BLOCKS[NARROW]))

    def entry(self, block, number=100, port=22):
        slot = {"NetworkAclId": self.target, "Egress": False, "RuleNumber": number}
        traffic = {"Protocol": "6", "PortRange": {"From": port, "To": port}, "CidrBlock": block}
        return {**slot, **traffic, "RuleAction": "allow"}

    def entries(self):
        [acl] = self.world.person.describe_network_acls(NetworkAclIds=[self.target])["NetworkAcls"]
        return {each["RuleNumber"]: each["CidrBlock"] for each in acl["Entries"] if "PortRange" in each}

    def _make(self, block, by):
        by.replace_network_acl_entry(**self.entry(block))

    def _read(self):
        return self.entries().values()

    def resources(self, block, name):
        traffic = {"protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_block": block}
        slot = {"network_acl_id": self.target, "egress": False, "rule_number": 100}
        return [
            acl_resource(self.target, name, ingress=[{"rule_no": 100, "action": "allow", **traffic}]),
            resource(f"aws_network_acl_rule.{name}", rule_action="allow", **slot, **traffic),
        ]


class InlineAclEntry(AclEntry):
    trust_inline = ("aws_network_acl.*",)

    def resources(self, block, name):
        return super().resources(block, name)[:1]


class Subnet(Form):
    """Which of three ACLs has the subnet in its `subnet_ids`."""

    def __init__(self, timeline):
        super().__init__(timeline)
        self.values = {each: new_acl(self.world) for each in (NARROW, WIDE, OTHER)}
        self.target = self.values[NARROW]
        self.id = new_subnet(self.world)
        self._make(self.target, self.world.terraform)

    def _association(self):
        where = [{"Name": "association.subnet-id", "Values": [self.id]}]
        [acl] = self.world.person.describe_network_acls(Filters=where)["NetworkAcls"]
        return acl["Associations"][0]

    def _make(self, acl, by):
        association = self._association()["NetworkAclAssociationId"]
        by.replace_network_acl_association(AssociationId=association, NetworkAclId=acl)

    def _read(self):
        return [self._association()["NetworkAclId"]]

    def resources(self, acl, name):
        return [
            acl_resource(each, f"{role}_{name}", subnet_ids=[self.id] if each == acl else [])
            for role, each in self.values.items()
        ]


class VpnGroups(Form):
    def __init__(self, timeline):
        super().__init__(timeline)
        self.values = {each: self.world.group() for each in (NARROW, WIDE, OTHER)}
        self.target = new_endpoint(self.world, SecurityGroupIds=[self.values[NARROW]])

    def _make(self, group, by):
        by.modify_client_vpn_endpoint(
            ClientVpnEndpointId=self.target, VpcId=self.world.vpc, SecurityGroupIds=[group]
        )

    def _read(self):
        return endpoint_groups(self.world, self.target)

    def resources(self, group, name):
        return [endpoint_resource(self.target, name, security_group_ids=[group])]


class GoogleField(Form):
    def _make(self, value, by):
        terraform = {"actor": "terraform@acme.iam.gserviceaccount.com", "user_agent": "Terraform/1.15.0"}
        caller = terraform if by is self.world.terraform else {}
        self.world.google.change(self.target, **caller, **{self.field: value})

    def _read(self):
        return [self.world.google.get(self.target)[self.field].rpartition("/compute/v1/")[2]]


class TlsVersion(GoogleField):
    target, field = "projects/acme/global/sslPolicies/modern", "minTlsVersion"
    values = {NARROW: "TLS_1_2", WIDE: "TLS_1_0", OTHER: "TLS_1_1"}

    def __init__(self, timeline):
        super().__init__(timeline)
        self.world.google.create(self.target, profile="MODERN", minTlsVersion=self.values[NARROW])

    def resources(self, version, name):
        fields = {"project": "acme", "name": "modern", "profile": "MODERN", "min_tls_version": version}
        return [resource(f"google_compute_ssl_policy.{name}", **fields)]


class ProxyPolicy(GoogleField):
    target, field = "projects/acme/global/targetHttpsProxies/www", "sslPolicy"
    values = {each: f"projects/acme/global/sslPolicies/{each}" for each in (NARROW, WIDE, OTHER)}

    def __init__(self, timeline):
        super().__init__(timeline)
        for policy in self.values.values():
            self.world.google.create(policy)
        self.world.google.create(self.target, sslPolicy=self.values[NARROW])

    def resources(self, policy, name):
        address = f"google_compute_target_https_proxy.{name}"
        return [resource(address, project="acme", name="www", ssl_policy=policy)]


# Those whose state a refresh sets to whatever is live.
REFRESHED = (VpcRule, InlineRule, AclEntry, InlineAclEntry, Subnet, VpnGroups, TlsVersion, ProxyPolicy)
EVERY_FORM = (ClassicRule, *REFRESHED)
ONE_OF_EACH_CLOUD = (VpcRule, TlsVersion)


def new_acl(world):
    return world.terraform.create_network_acl(VpcId=world.vpc)["NetworkAcl"]["NetworkAclId"]


def new_subnet(world):
    return world.terraform.create_subnet(VpcId=world.vpc, CidrBlock="10.0.1.0/24")["Subnet"]["SubnetId"]


def new_endpoint(world, **request):
    world.aws.vpn_is_instant = True
    return world.terraform.create_client_vpn_endpoint(
        ClientCidrBlock="172.20.0.0/22",
        ServerCertificateArn="arn:aws:acm:us-east-1:123456789012:certificate/example",
        AuthenticationOptions=[{"Type": "certificate-authentication"}],
        ConnectionLogOptions={"Enabled": False},
        VpcId=world.vpc,
        **request,
    )["ClientVpnEndpointId"]


def endpoint_groups(world, endpoint):
    [found] = world.person.describe_client_vpn_endpoints(ClientVpnEndpointIds=[endpoint])[
        "ClientVpnEndpoints"
    ]
    return found["SecurityGroupIds"]


def acl_resource(acl, name="main", **attributes):
    given = {"id": acl, "arn": f"{ARN}network-acl/{acl}", "ingress": [], "egress": [], "subnet_ids": []}
    return resource(f"aws_network_acl.{name}", **given | attributes)


def endpoint_resource(endpoint, name="main", **attributes):
    arn = f"{ARN}client-vpn-endpoint/{endpoint}"
    return resource(f"aws_ec2_client_vpn_endpoint.{name}", id=endpoint, arn=arn, **attributes)


def in_forms(*forms):
    return pytest.mark.parametrize("form", forms, indirect=True)


def destroy(form, state):
    """An apply of a configuration that no longer has the rule."""
    world = form.world
    form.lock(state)
    if isinstance(form, AclEntry):
        world.terraform.delete_network_acl_entry(NetworkAclId=form.target, Egress=False, RuleNumber=100)
        parent = acl_resource(form.target)
    else:
        world.close(form.target, 22, form.values[NARROW], by=world.terraform)
        parent = group_resource(form.target, "main")
    form.timeline.step()
    written = world.write_state(parent, name=state)
    world.unlock(state)
    form.timeline.hear([written])
