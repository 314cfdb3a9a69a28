"""A sandbox that holds the fleet, and the controllers that run against it."""

import base64
import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import urllib3

from bench import fleet
from bench.report import COMPUTING, US
from nodecensus import from_objects
from nodecensus.discovery.labeling.rules import GPU_LABEL
from nodecensus.sandbox.admin import Object
from nodecensus.sandbox.control_plane import Sandbox
from nodecensus.sandbox.processes import Process, free_port

NODECENSUS = (sys.executable, "-m", "nodecensus")
_KOPF_LABEL = "bench.example/kopf"
_COMPUTED_LABEL = "bench.example/family"
_TTL = "node.alpha.kubernetes.io/ttl"
_TTL_UP_TO = {100: "0", 500: "15", 1000: "30", 2000: "60"}


@dataclass(frozen=True)
class Contender:
    """A controller that keeps one key of each GPU node's metadata right."""

    name: str
    start: Callable[[], Process]
    section: str
    key: str


T = TypeVar("T")


class Stage:
    def __init__(self, sandbox: Sandbox, nodes: int) -> None:
        self.sandbox, self.admin, self.nodes = sandbox, sandbox.admin, nodes
        self.gpu_nodes = sorted(fleet.node_name(i) for i in range(nodes) if fleet.is_gpu(i))
        self.metrics_url = ""
        self._loaded = self._ticks = 0
        self.contenders = (
            Contender(US, self.start_ours, "labels", GPU_LABEL),
            Contender(COMPUTING, self._start_computing, "labels", _COMPUTED_LABEL),
            Contender("Go peer", self._start_go, "annotations", _TTL),
            Contender("kopf", self._start_kopf, "labels", _KOPF_LABEL),
        )

    def load_nodes(self, up_to: int) -> None:
        """Add nodes that are right for the others, and lack our default label."""
        ttl = next((ttl for most, ttl in _TTL_UP_TO.items() if self.nodes <= most), "300")

        def create(number: int) -> None:
            node = fleet.fleet_node(number)
            node["metadata"]["annotations"][_TTL] = ttl
            if fleet.is_gpu(number):
                [entry] = from_objects([node]).discover()[node["metadata"]["name"]].values()
                node["metadata"]["labels"] |= {_KOPF_LABEL: "true", _COMPUTED_LABEL: entry.family}
            self.admin.create(node)

        in_parallel(create, range(self._loaded, up_to))
        self._loaded = up_to

    def load_pods(self, count: int) -> None:
        def pod(number: int) -> Object:
            manifest = fleet.fleet_pod(number, fleet.node_for_pod(number, self.nodes))
            manifest["metadata"] |= {"uid": fleet.digest(number)[:36], "namespace": "default"}
            return manifest

        self.store("pods", pod, count)

    def store(self, resource: str, make: Callable[[int], Object], count: int) -> None:
        """Write straight to etcd, which is ten times as quick. They are read through the server."""

        def put(manifest: Object) -> object:
            key = "/registry/{}/{namespace}/{name}".format(resource, **manifest["metadata"])
            entry = {"key": key, "value": json.dumps(manifest)}
            return {
                "requestPut": {k: base64.b64encode(v.encode()).decode() for k, v in entry.items()}
            }

        with urllib3.PoolManager(timeout=120) as pool:
            for start in range(0, count, 100):
                puts = {"success": [put(make(n)) for n in range(start, min(start + 100, count))]}
                reply = pool.request("POST", f"{self.sandbox.etcd_url}/v3/kv/txn", json=puts)
                assert reply.status == 200, reply.data

    def heartbeat(self) -> None:
        self._ticks = tick = self._ticks + 1
        name = fleet.node_name(tick * 7 % self.nodes)
        self.admin.patch(f"/api/v1/nodes/{name}/status", fleet.heartbeat(tick))

    def start_ours(self, *flags: str, name: str = US) -> Process:
        """Run it with its defaults, but for addresses on loopback."""
        metrics = f"127.0.0.1:{free_port()}"
        self.metrics_url = f"http://{metrics}/metrics"
        places = (
            f"--kubeconfig={self.sandbox.kubeconfig}",
            f"--metrics-bind-address={metrics}",
            f"--health-probe-bind-address=127.0.0.1:{free_port()}",
            f"--repl-socket={self.sandbox.folder / f'{free_port()}.sock'}",
        )
        return self._start(name, [*NODECENSUS, "run", *places, *flags])

    def metric(self, series: str) -> float:
        """Return a series of the running nodecensus, or 0 while there is none."""
        try:
            text = urllib3.request("GET", self.metrics_url, retries=False, timeout=60).data.decode()
        except urllib3.exceptions.HTTPError:
            return 0
        lines = [line for line in text.splitlines() if line.startswith(f"nodecensus_{series}")]
        return sum(float(line.split()[-1]) for line in lines)

    def stop_all(self) -> None:
        self.sandbox.stop(*self.sandbox.processes.keys() - {"etcd", "kube-apiserver"})

    def _start_computing(self) -> Process:
        rule = {"key": _COMPUTED_LABEL, "valueFrom": "family"}
        config = self.sandbox.folder / "computing.json"
        config.write_text(json.dumps({"defaultLabels": False, "labels": [rule]}))
        return self.start_ours(f"--config={config}", name=COMPUTING)

    def _start_go(self) -> Process:
        return self.sandbox.start_component(
            "kube-controller-manager", "--controllers=ttl-controller"
        )

    def _start_kopf(self) -> Process:
        os.environ["BENCH_KUBECONFIG"] = str(self.sandbox.kubeconfig)
        handlers = Path(__file__).with_name("kopf_peer.py")
        kopf = sys.executable, "-m", "kopf", "run", "--standalone", "--all-namespaces", "--quiet"
        return self._start("kopf", [*kopf, handlers])

    def _start(self, name: str, command: Sequence[object]) -> Process:
        (self.sandbox.folder / f"{name}.log").unlink(missing_ok=True)
        return self.sandbox.start(name, command)


def in_parallel(work: Callable[[T], object], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, items))
