import json
import time
from pathlib import Path

import pytest

from netmend.sandbox.estate import MTLS, PROXY, SSL_POLICY
from tests.world import BUCKET


class Release:
    """A deployment as a release left it, which `record.py` has saved."""

    def __init__(self, folder):
        self.folder = folder
        self.scene = self.load("scene.json")

    def __getitem__(self, name):
        """The id of the group, ACL or rule that shows one kind of record."""
        return self.scene["names"][name]

    def load(self, name):
        return json.loads((self.folder / name).read_text())

    def objects(self, prefix):
        files = (each for each in (self.folder / prefix).rglob("*") if each.is_file())
        return {each.relative_to(self.folder).as_posix(): each.read_bytes() for each in files}

    def restore(self, world):
        world.configure(**self.scene["settings"])
        world.wait(self.scene["time"] - time.time())
        world.aws.seed(self.load("network.json"))
        world.google.add_server_tls_policy(MTLS)
        world.google.create(SSL_POLICY, profile="MODERN", minTlsVersion="TLS_1_2")
        world.google.create(PROXY, sslPolicy=SSL_POLICY)
        for key, body in (self.objects("states") | self.objects("store")).items():
            world.s3.put_object(Bucket=BUCKET, Key=key, Body=body)
        world.forget()


@pytest.fixture(params=["b33a879"])
def release(request):
    return Release(Path(__file__).parent / request.param)


@pytest.fixture
def stored(release, world):
    release.restore(world)
    return release
