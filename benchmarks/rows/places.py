"""What a warm worker keeps of the accounts and regions that it has served."""

import json
from dataclasses import replace

from benchmarks.estate import Json
from benchmarks.lab import Lab
from benchmarks.organisation import REGIONS, Organisation
from benchmarks.pump import pumped
from benchmarks.results import MB, Row, megabytes, require, together
from benchmarks.stack import in_sync
from benchmarks.traffic import metered
from netmend.model.targets import Place

ACCOUNTS = 250
REGIONS_EACH = 4
MEMORY = 200 * MB


def warm_worker(lab: Lab) -> Row:
    accounts = [str(int(lab.aws.account) + number) for number in range(lab.scaled(ACCOUNTS, least=2))]
    places = [Place(account, region) for account in accounts for region in REGIONS[:REGIONS_EACH]]
    config = {"assume_role": "arn:aws:iam::{account}:role/netmend"}
    organisation = Organisation(lab, len(places), groups_per_state=1, places=places, config=config)
    groups = [organisation.group(state) for state in range(len(places))]
    organisation.refresh(groups[0])
    [event] = organisation.clean_events(groups[:1])

    def moved(state: int) -> Json:
        """A client for each place would be a thousand more connections, so one event is copied."""
        text = json.dumps(event).replace(groups[0].id, groups[state].id)
        text = text.replace(places[0].account, places[state].account)
        return dict(json.loads(text.replace(places[0].region, places[state].region)))

    with pumped(organisation), organisation.remediate_function() as worker:
        with metered(lab) as traffic:
            cost = together([in_sync(worker, moved(state), targets=1) for state in range(len(places))])
        require(traffic.places == set(places), "netmend did not call EC2 in every place.")
        # The earliest of the other accounts is the likeliest to have been forgotten.
        repairs = [organisation.repaired(worker, groups[state]) for state in (-1, REGIONS_EACH)]
    cost = replace(cost, memory=repairs[-1].memory)
    title = f"A warm worker that has served {len(places):,} account and region pairs"
    return Row(title, {"netmend": cost}, [megabytes("peak memory", cost.memory, MEMORY)])
