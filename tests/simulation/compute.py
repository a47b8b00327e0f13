"""The calls that netmend makes to Google's Compute API, answered from the network."""

from netmend.errors import StaleFingerprint
from tests.simulation.facts import Field
from tests.simulation.network import Refused


class Compute:
    """`read` and `write` each make one call. A path and its fields are a call's last arguments."""

    def __init__(self, read, write):
        self._read, self._write = read, write

    def get(self, *address):
        def policy(things):
            version = things[address[-1]].fact.value
            return {"profile": "MODERN", "minTlsVersion": version, "fingerprint": version}

        return self._read(policy, "sslPolicies.get")

    def patch(self, *request):
        path, fields = request[-2:]

        def patch(network, author):
            if fields["fingerprint"] != network.things[path].fact.value:
                raise Refused("conditionNotMet")
            network.add(author, Field(path, fields["minTlsVersion"]))

        try:
            self._write(patch, "sslPolicies.patch")
        except Refused as refusal:
            raise StaleFingerprint("raced", str(refusal)) from None
