"""A small autoscaler: it grows each service towards its wish, as far as the cluster allows.

    python examples/autoscaler.py [CONFIG_FILE]

It only prints its decisions. A real one would scale a Deployment, and count the replicas that it
has asked for but that are not bound yet, since those are in no snapshot.
"""

import sys
from dataclasses import replace

import trio

from nodecensus import NodecensusError, Request, Snapshot, open_discovery

H100 = "NVIDIA-H100-80GB-HBM3"
WISHES = [  # The most important first.
    Request(namespace="chat", model=H100, count=4, replicas=3),
    Request(namespace="batch", model=H100, count=1, replicas=8),
]


def decide(snapshot: Snapshot) -> list[str]:
    if snapshot.stale_seconds or snapshot.usage is None:
        return ["holding: the cluster's state is stale or unknown"]
    held = snapshot.usage_by("namespace")
    requests = []
    for wish in WISHES:
        running = held.get(wish.namespace, {}).get(wish.model, 0) // wish.count
        requests.append(replace(wish, replicas=max(wish.replicas - running, 0)))
    return [
        f"{grant.request.namespace}: add {grant.replicas} of {grant.request.replicas}"
        + (f", limited by {grant.limited_by}" if grant.limited_by else "")
        for grant in snapshot.grant(requests)
    ]


async def main(config: str | None) -> None:
    last = None
    async with open_discovery(config=config) as discovery:
        async for snapshot in discovery.changes():
            if (decisions := decide(snapshot)) != last:
                print("; ".join(decisions), flush=True)
            last = decisions


if __name__ == "__main__":
    try:
        trio.run(main, sys.argv[1] if sys.argv[1:] else None)
    except NodecensusError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        pass
