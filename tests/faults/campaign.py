"""A whole run, inside the sandbox: faults in turn, the drain, and the audit."""

import itertools
import pwd
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import report
from .audit import Audit, Excuse
from .cluster import NODES, Cluster
from .daemon import living
from .history import read_history
from .kinds import ON_POSTGRESQL
from .load import USER, Job, Load
from .strike import Strike, Timing
from .waiting import Failure, until


@dataclass(frozen=True)
class Plan:
    seed: int
    faults: int
    kinds: list[str]
    longest_hold: float
    rate: float
    controllers: int
    postgresql: Path | None

    def order(self) -> Iterator[str]:
        """Every kind comes once before any comes again."""
        chance = random.Random(self.seed)
        rounds = (chance.sample(self.kinds, len(self.kinds)) for _ in itertools.count())
        return itertools.islice(itertools.chain.from_iterable(rounds), self.faults)


def await_rest(cluster: Cluster) -> None:
    until("the queue is empty", lambda: not cluster.administer("squeue", "-h"), pause=0.5)
    until("every node is idle", lambda: set(cluster.node_states().values()) == {"idle"}, pause=0.5)
    until("no claim is left", lambda: not any(any(spool.path.glob("claims/*.*")) for spool in cluster.spools.values()))
    until("no job has a process left", lambda: not living("Uid", pwd.getpwnam(USER).pw_uid), pause=0.5)
    cluster.check_daemons()


def inject_faults(plan: Plan, cluster: Cluster, load: Load) -> tuple[dict[str, list[Timing]], list[Excuse]]:
    timings: dict[str, list[Timing]] = defaultdict(list)
    excuses: list[Excuse] = []
    for number, kind in enumerate(plan.order(), 1):
        print(f"{time.strftime('%T')} {number:3} {kind}", end="", flush=True)
        strike = Strike(cluster, load, random.Random(f"{plan.seed} {number}"), plan.longest_hold)
        try:
            ON_POSTGRESQL[kind](strike)
            timing, allowed = strike.settle()
        except Failure:
            print(f" ({strike.target})")
            raise
        print(f" ({strike.target}): healed at {timing.healed:.1f} s, a new job ran at {timing.served:.2f} s")
        timings[kind].append(timing)
        excuses += allowed
    return timings, excuses


def run(plan: Plan, folder: Path) -> None:
    cluster = Cluster(folder, plan.controllers, plan.postgresql)
    load = Load(cluster)
    try:
        first = load.insist("sweep", Job(0, srun_nodes=len(NODES))).name
        until("a first job has run", lambda: load.ledger.find("end", first))
        load.start(random.Random(f"{plan.seed} load"), plan.rate)
        timings, excuses = inject_faults(plan, cluster, load)
        load.finish()
        await_rest(cluster)
    except Failure:
        cluster.save_views()
        raise
    attempts = read_history(cluster)
    print(f"\n{report.timing_table(timings)}\n\n{report.totals(load.submissions.values(), attempts)}")
    if problems := list(Audit(load.ledger.entries(), attempts, excuses).problems(load.submissions.values())):
        raise Failure("the audit found:\n  " + "\n  ".join(problems))
    print(f"{plan.faults} faults lost nothing and repeated nothing.")
