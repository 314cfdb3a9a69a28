"""The same job in kopf, with a plain dict as its cache. Run by `kopf run`."""

import json
import os
from pathlib import Path
from typing import Any

import kopf

LABEL = "bench.example/kopf"

cache: dict[str, Any] = {}


@kopf.on.login()
async def login(**_: Any) -> kopf.ConnectionInfo:
    config = json.loads(Path(os.environ["BENCH_KUBECONFIG"]).read_text())  # noqa: ASYNC240
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    return kopf.ConnectionInfo(server=cluster["server"], insecure=True, token=user["token"])


@kopf.on.startup()
async def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    settings.posting.enabled = False


@kopf.on.event("", "v1", "nodes")
async def label(event: Any, patch: kopf.Patch, **_: Any) -> None:
    node = event["object"]
    labels, capacity = node["metadata"].get("labels", {}), node["status"]["capacity"]
    cache[node["metadata"]["name"]] = labels, capacity
    wanted = "true" if "nvidia.com/gpu" in capacity else None
    if event["type"] != "DELETED" and labels.get(LABEL) != wanted:
        patch["metadata"] = {"labels": {LABEL: wanted}}
