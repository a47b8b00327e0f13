"""One readable message for each piece of news, to SNS and to a Slack-compatible webhook."""

import html
import json
import logging
import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from http.client import HTTPException
from urllib.request import Request, urlopen

import msgspec

from netmend.clouds.aws import Aws, translated
from netmend.config import Notify
from netmend.errors import CloudError, NetmendError
from netmend.handlers.telemetry import log
from netmend.model.findings import Finding, differences, in_words
from netmend.model.targets import Place
from netmend.model.text import printable

WEBHOOK_SECONDS = 5
MAX_FAILURES = 3  # then the channel is taken to be down, so that it cannot use up the function's time

_ACTIONS = {
    "repaired": "put it right",
    "tagged": "tagged it",
    "reported": "left it as it is",
    "waiting": "has been waiting for a long time",
    "held": "is holding the repair",
    "failed": "failed to repair it",
}
_CONFLICTS = {
    "absorbed": "state has taken on {value}, which no apply is known to have made",
    "duplicate_state": "only one of two states has {value}",
}


def send(aws: Aws, notify: Notify, news: Sequence[Finding]) -> int:
    """Gives the number of messages that were not delivered. They are not sent again."""
    channels: list[Callable[[Finding], None]] = []
    if topic := notify.sns or os.environ.get("NETMEND_SNS_TOPIC"):
        channels.append(partial(_publish, aws, topic))
    if secret := notify.webhook_secret:
        channels.append(partial(_post, cache(partial(_secret, aws, secret))))
    return sum(_send_all(channel, news) for channel in channels)


def message(finding: Finding) -> str:
    before, after = in_words(finding.before), in_words(finding.after)
    verb = "is live, but state has" if _is_doubted(finding) else "should be"
    relation = "Recorded by" if _is_doubted(finding) else "Declared by"
    what = {
        "missing": f"{after} is missing" if after else "the resource is missing",
        "changed": f"{before} {verb} {after}" if before != after else f"{before} was changed",
        "undeclared": f"{before} is not declared",
        "untagged": f"{before} lacks its tags",
        "conflict": _CONFLICTS.get(finding.reason or "", "the claims on {item} conflict").format(
            item=finding.item, value=after
        ),
    }[finding.drift]
    is_made = finding.is_made
    action = "removed it" if is_made and not after else _ACTIONS.get(finding.outcome, "plans a repair")
    lines = [
        f"{finding.target} ({finding.account}/{finding.region}): {what}.",
        *(differences(finding) if finding.drift in ("changed", "untagged") else ()),
        f"Changed by: {finding.who or 'not known'}",
        *([f"{relation}: {finding.declared_by} in {finding.source}"] if finding.declared_by else ()),
        f"netmend {action}" + (f" ({finding.reason})." if finding.reason else "."),
        *(finding.hint or "").splitlines(),
        *([f"To undo it: netmend undo {finding.journal_id}"] if is_made else ()),
    ]
    return "\n".join(map(printable, lines))


def _is_doubted(finding: Finding) -> bool:
    """Whether state records the value without that being a declaration."""
    return finding.drift == "undeclared" or finding.reason in ("absorbed", "never_applied")


def _send_all(channel: Callable[[Finding], None], news: Sequence[Finding]) -> int:
    failures = 0
    for position, finding in enumerate(news):
        if failures == MAX_FAILURES:
            return failures + len(news) - position
        try:
            channel(finding)
        except NetmendError as error:
            log(logging.ERROR, f"A notification about {finding.target} was not delivered: {error}")
            failures += 1
    return failures


def _publish(aws: Aws, topic: str, finding: Finding) -> None:
    attributes = {"outcome": finding.outcome, "finding": msgspec.json.encode(finding).decode()}
    with translated("sns", topic):
        aws.client("sns", Place.of_arn(topic).region).publish(
            TopicArn=topic,
            Subject=f"netmend {finding.outcome}: {finding.drift} on {finding.target.rpartition('/')[2]}"[:99],
            Message=message(finding),
            MessageAttributes={
                name: {"DataType": "String", "StringValue": value} for name, value in attributes.items()
            },
        )


def _secret(aws: Aws, name: str) -> str:
    with translated("secretsmanager", name):
        answer = aws.client("secretsmanager", Place.of_arn(name).region).get_secret_value(SecretId=name)
    url = str(answer.get("SecretString", "")).strip()
    if not url.startswith(("https://", "http://")):
        raise CloudError("refused", f"the secret {name} must hold the webhook's URL, and nothing else")
    return url


def _post(url: Callable[[], str], finding: Finding) -> None:
    # Unescaped, a tag could mention a whole channel or pose as a link.
    body = {"text": html.escape(message(finding), quote=False), "mrkdwn": False, "unfurl_links": False}
    try:
        request = Request(url(), json.dumps(body).encode(), {"Content-Type": "application/json"})
        urlopen(request, timeout=WEBHOOK_SECONDS).close()
    except (OSError, HTTPException, ValueError) as error:  # their text may quote the URL, which is a secret
        raise CloudError(
            "refused", f"the webhook failed: {getattr(error, 'code', type(error).__name__)}"
        ) from None
