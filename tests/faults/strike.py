"""One fault, from its injection until the cluster is whole again."""

import fcntl
import random
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .audit import Excuse, Harm
from .cluster import NODE_TIMEOUT, NODES, Cluster
from .ledger import Entry
from .load import Job, Load
from .waiting import until


@dataclass(frozen=True)
class Timing:
    """Seconds from the injection."""
    healed: float
    served: float  # A job that was submitted after the injection ran.


class Witness:
    """A job that runs until it is released. `entry` is the start of its script, or with `srun` of a task."""

    def __init__(self, load: Load, chance: random.Random, may_use_srun: bool) -> None:
        self._gate = (load.folder / "gate").open("w")
        fcntl.flock(self._gate, fcntl.LOCK_EX)
        nodes = chance.choice([0, 2]) if may_use_srun else 0
        job = Job(chance.randrange(2, 100), wait="gate", srun_nodes=nodes, requeue=chance.random() < 0.7)
        name = load.insist("witness", job).name
        self.entry: Entry = until(f"{name} runs", lambda: load.ledger.find("task" if nodes else "start", name))

    def release(self) -> None:
        self._gate.close()


class Strike:
    def __init__(self, cluster: Cluster, load: Load, chance: random.Random, longest_hold: float) -> None:
        self.cluster, self.load, self.chance = cluster, load, chance
        self.target = ""
        self.drained_node: str | None = None  # One that the fault may leave for an administrator to resume.
        self._hold = chance.uniform(0.1, 1) * longest_hold
        self._began = self._injected = self._healed = 0.0
        self._harms: list[tuple[Harm, frozenset[str], str | None]] = []

    @contextmanager
    def injecting(self, target: str) -> Iterator[None]:
        self.target, self._began = target, time.time()
        yield
        self._injected = time.time()
        self.load.insist_meanwhile("probe", Job(0))

    def allow(self, harm: Harm, nodes: Iterable[str] = NODES, job: str | None = None) -> None:
        self._harms.append((harm, frozenset(nodes), job))

    def linger(self) -> None:
        time.sleep(self._hold)

    def hold(self, is_masked: bool = False) -> None:
        """The heal comes next. A fault that the cluster should mask is held until a new job has run despite it."""
        if is_masked:
            self._await_service()
        time.sleep(max(0, self._injected + self._hold - time.time()))
        self._healed = time.time()

    def settle(self) -> tuple[Timing, list[Excuse]]:
        """Waits until a step has run on every node."""
        served = self._await_service()
        if self.cluster.database:
            self.cluster.database.await_standby()
        name = self.load.insist("sweep", Job(0, srun_nodes=len(NODES))).name

        def has_ended() -> bool:
            if self.drained_node and self.cluster.node_states()[self.drained_node].startswith("drain"):
                self.cluster.administer("scontrol", "update", f"NodeName={self.drained_node}", "State=RESUME")
            return self.load.ledger.find("end", name) is not None
        until(f"{name} has run on every node", has_ended, pause=0.2 if self.drained_node else 0.05)
        self.cluster.check_daemons()
        ended = time.time()
        # Silence counts from the last heartbeat, which may be well before the fault.
        is_long = ended - self._began > NODE_TIMEOUT / 2
        return (Timing(self._healed - self._began, served - self._began),
                [Excuse(harm, nodes, job, self._began, ended) for harm, nodes, job in self._harms
                 if harm != Harm.SILENCE or is_long])

    def _await_service(self) -> float:
        return until("a new job runs", lambda: self.load.first_start(self._injected))
