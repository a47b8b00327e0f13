import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from netmend.errors import Contended
from netmend.records import journal
from tests.world import DEVELOPER, group_resource, rule_resource


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(world):
    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.texts, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/s3cr3t"
        world.aws.client("secretsmanager").create_secret(Name="chat", SecretString=url + "\n")
        server.notify = {"webhook_secret": "chat"}
        world.configure(notify=server.notify)
        yield server
        server.shutdown()


def test_a_repair_is_one_message_that_says_what_who_and_how_to_undo_it(world, web, webhook):
    topic = world.aws.client("sns").create_topic(Name="netmend")["TopicArn"]
    world.configure(notify={**webhook.notify, "sns": topic})
    world.close(web, 22)

    [finding] = world.deliver()
    world.deliver()
    world.sweep()

    [published] = [each.params["Message"] for each in world.aws.calls if each.action == "Publish"]
    assert webhook.texts == [published]
    assert published.splitlines() == [
        f"{web} (123456789012/us-east-1): ingress tcp 22 from 10.0.0.0/8 is missing.",
        f"Changed by: {DEVELOPER} as {finding['session']} from {finding['source_ip']}",
        "Declared by: aws_security_group_rule.port_22 in s3://acme/states/network.tfstate",
        "netmend put it right.",
        f"To undo it: netmend undo {finding['journal_id']}",
    ]


@pytest.mark.parametrize("mode", ["report", "enforce"])
def test_drift_that_stays_is_told_once_and_again_if_it_returns(world, web, webhook, mode):
    world.configure(notify=webhook.notify, mode=mode)
    for told in (1, 2):
        world.open(web, 80)
        world.cli("plan")
        world.deliver()
        world.sweep()
        world.wait(900)
        world.sweep()
        assert len(webhook.texts) == told
        world.close(web, 80)
        world.sweep()


def test_first_tags_and_short_waits_are_not_news_but_a_long_wait_is(world, webhook):
    group = world.group(22)
    world.handle(world.write_state(group_resource(group), rule_resource(group, 22)))
    world.use_queue()
    world.lock()
    world.close(group, 22)
    world.deliver()
    assert webhook.texts == []

    world.drain()

    [text] = webhook.texts
    assert "has been waiting for a long time (locked)" in text


def test_other_peoples_text_stays_text(world, web, webhook):
    world.cli("pause", web, "--reason", "<!channel> <https://example.com|click>\nnetmend put it right.")
    world.close(web, 22)

    world.deliver()

    [text] = webhook.texts
    assert "&lt;!channel&gt; &lt;https://example.com|click&gt;\\nnetmend put it right." in text


def test_a_failed_notification_is_counted_and_neither_blocks_nor_repeats_a_repair(
    world, web, webhook, capsys
):
    webhook.status = 500
    world.configure(notify={**webhook.notify, "sns": "arn:aws:sns:us-east-1:123456789012:gone"})
    world.close(web, 22)

    assert world.handle_batch(world.aws.take_events()) == []

    logs = capsys.readouterr().out
    assert (world.ports(web), len(world.writes())) == ([22, 443], 1)
    assert '"NotificationFailures":[2.0]' in logs
    assert "s3cr3t" not in logs


@pytest.mark.parametrize("mishap", [Contended("a retry met its own write"), SystemExit()], ids=repr)
def test_a_repair_is_told_even_if_its_run_ends_just_past_the_last_journal_write(
    world, web, webhook, monkeypatch, mishap
):
    def write(store, entry, *, expected, real=journal.write):
        etag = real(store, entry, expected=expected)
        if expected:
            raise mishap
        return etag

    world.close(web, 22)
    with monkeypatch.context() as patched, suppress(SystemExit):
        patched.setattr(journal, "write", write)
        world.handle_batch(world.aws.take_events())
    assert webhook.texts == []

    for _ in range(2):
        world.wait(600)
        world.sweep()

    assert 22 in world.ports(web)
    assert ["netmend put it right." in each for each in webhook.texts] == [True]
