"""The faults. Each function injects one, holds it and heals it."""

import os
import signal
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from .audit import Harm
from .cluster import NODES
from .daemon import Daemon
from .database import Database
from .load import Job
from .machines import Host
from .strike import Strike, Witness
from .waiting import Failure, until

MOST_LARGE_JOBS = 100


def kill(strike: Strike, daemon: Daemon, is_masked: bool = False) -> None:
    daemon.require_alive()
    with strike.injecting(daemon.host.name):
        daemon.kill()
    strike.hold(is_masked)
    daemon.start()


def stop(strike: Strike, daemon: Daemon, is_masked: bool = False) -> None:
    with strike.injecting(daemon.host.name):
        daemon.pause()
    strike.hold(is_masked)
    daemon.resume()


def database_of(strike: Strike) -> Database:
    assert strike.cluster.database
    return strike.cluster.database


def has_standby(strike: Strike) -> bool:
    return len(strike.cluster.controllers) > 1


def some_standby(strike: Strike) -> Daemon:
    leader = strike.cluster.leader()
    return strike.chance.choice([each for each in strike.cluster.controllers if each is not leader])


def agent_to_silence(strike: Strike) -> Daemon:
    name = strike.chance.choice(["login", *NODES])
    strike.allow(Harm.SILENCE, [name])
    return strike.cluster.agents[name]


def kill_step(strike: Strike) -> None:
    witness = Witness(strike.load, strike.chance, may_use_srun=True)
    entry = witness.entry
    strike.allow(Harm.LOSS, [entry.node], entry.name)
    with strike.injecting(f"{entry.name} on {entry.node}"):
        os.kill(entry.step_pid, signal.SIGKILL)
    until(f"the step of {entry.name} is recorded as lost",
          lambda: "NODE_FAIL" in strike.cluster.administer("sacct", "-nPD", "-j", str(entry.job_id), "-o", "State"), 0.2)
    strike.hold(is_masked=True)
    witness.release()


def stop_step(strike: Strike) -> None:
    witness = Witness(strike.load, strike.chance, may_use_srun=True)
    with strike.injecting(f"{witness.entry.name} on {witness.entry.node}"):
        os.kill(witness.entry.step_pid, signal.SIGSTOP)
    witness.release()
    strike.hold(is_masked=True)
    os.kill(witness.entry.step_pid, signal.SIGCONT)


def cut_leader(strike: Strike, others: list[Host] | None = None) -> None:
    leader = strike.cluster.leader().host
    with strike.injecting(leader.name):
        strike.cluster.network.cut(leader, others)
    strike.hold(is_masked=True)
    strike.cluster.network.mend()


def cut_leader_from_database(strike: Strike) -> None:
    database = database_of(strike)
    cut_leader(strike, [database.primary.host, database.standby.host])


def cut_leader_from_agents(strike: Strike) -> None:
    leader = strike.cluster.leader().host
    strike.allow(Harm.SILENCE)
    with strike.injecting(leader.name):
        strike.cluster.network.cut(leader, [agent.host for agent in strike.cluster.agents.values()])
    strike.hold(is_masked=has_standby(strike))
    strike.cluster.network.mend()


def cut_node(strike: Strike, until_down: bool = False) -> None:
    witness = Witness(strike.load, strike.chance, may_use_srun=True)
    node = witness.entry.node
    strike.allow(Harm.SILENCE, [node])
    with strike.injecting(node):
        strike.cluster.network.cut(strike.cluster.network.hosts[node])
    if strike.chance.random() < 0.5:
        witness.release()
    if until_down:
        until(f"{node} is down", lambda: strike.cluster.node_states()[node].startswith("down"), pause=0.5)
    strike.hold(is_masked=until_down)
    strike.cluster.network.mend()
    witness.release()


def switch_database(strike: Strike) -> None:
    database = database_of(strike)
    with strike.injecting(database.primary.host.name):
        database.primary.kill()
    database.promote()
    strike.hold(is_masked=True)
    database.replace_standby()


def switch_cut_database(strike: Strike) -> None:
    """The old primary first takes commits that never reach its standby. None of them may be acknowledged."""
    database, network = database_of(strike), strike.cluster.network
    with strike.injecting(database.primary.host.name):
        network.cut(database.primary.host, [database.standby.host])
    strike.linger()
    network.cut(database.primary.host)
    database.promote()
    strike.hold(is_masked=True)
    database.standby.kill()
    network.mend()
    database.replace_standby()


def fill_state(strike: Strike) -> None:
    """The log has room of its own, which large scripts use up."""
    disk = strike.cluster.state_disk()
    strike.allow(Harm.REFUSAL)
    with ExitStack() as heal:
        with strike.injecting(disk.path.parent.name):
            heal.enter_context(disk.full())
            large = Job(0, is_large=True, patience=1)
            if all(strike.load.submit("large", large).job_id for _ in range(MOST_LARGE_JOBS)):
                raise Failure(f"a full disk took {MOST_LARGE_JOBS} large scripts")
        strike.hold()
    if database := strike.cluster.database:  # PostgreSQL gives up if it cannot write its log.
        database.revive_primary()


def fill_spool(strike: Strike) -> None:
    node = strike.drained_node = strike.chance.choice(NODES)
    strike.allow(Harm.LOSS, [node])

    def is_drained() -> bool:
        strike.load.insist("pinned", Job(0, node=node))
        return strike.cluster.node_states()[node].startswith("drain")
    with ExitStack() as heal:
        with strike.injecting(node):
            heal.enter_context(strike.cluster.spools[node].full())
        until(f"{node} is drained", is_drained, pause=0.5)
        strike.hold(is_masked=True)


def truncate(strike: Strike, path: Path) -> str:
    size = path.stat().st_size
    kept = strike.chance.choice([0, int(strike.chance.random() * size), size - 1])
    os.truncate(path, kept)
    return f"{path.name} cut from {size} to {kept} bytes"


def truncate_claim(strike: Strike) -> None:
    """Only a new agent reads a claim. The job may have ended by then, and left its result there."""
    witness = Witness(strike.load, strike.chance, may_use_srun=False)
    entry, cluster = witness.entry, strike.cluster
    key = cluster.administer("sacct", "-nPX", "-j", str(entry.job_id), "-o", "DBIndex").strip()
    strike.allow(Harm.SILENCE, [entry.node])
    with strike.injecting(entry.node):
        cluster.agents[entry.node].kill()
    if strike.chance.random() < 0.5:
        strike.allow(Harm.LOSS, [entry.node], entry.name)
        witness.release()
        until(f"the step of {entry.name} has left", lambda: not Path(f"/proc/{entry.step_pid}").exists())
    strike.target += ", " + truncate(strike, cluster.spools[entry.node].path / f"claims/{key}.{entry.attempt}.0.batch")
    strike.hold()
    restart_agent(strike, entry.node)
    witness.release()


def truncate_spool_file(strike: Strike) -> None:
    """One of the two files that tell this agent from those before it."""
    witness = Witness(strike.load, strike.chance, may_use_srun=True)
    node, name = witness.entry.node, strike.chance.choice(["claims/identity", "fence"])
    strike.allow(Harm.LOSS, [node])
    strike.drained_node = node
    with strike.injecting(node):
        strike.target += ", " + truncate(strike, strike.cluster.spools[node].path / name)
    strike.hold()
    strike.cluster.agents[node].kill()
    restart_agent(strike, node)
    witness.release()


def restart_agent(strike: Strike, node: str) -> None:
    agent = strike.cluster.agents[node]
    agent.start()
    until(f"{node} registers", lambda: "registered with" in agent.said())


Kind = Callable[[Strike], None]
ON_EITHER_STORE: dict[str, Kind] = {
    "kill-leader": lambda strike: kill(strike, strike.cluster.leader(), has_standby(strike)),
    "stop-leader": lambda strike: stop(strike, strike.cluster.leader(), has_standby(strike)),
    "kill-agent": lambda strike: kill(strike, agent_to_silence(strike)),
    "stop-agent": lambda strike: stop(strike, agent_to_silence(strike)),
    "kill-step": kill_step,
    "stop-step": stop_step,
    "cut-leader-agents": cut_leader_from_agents,
    "cut-node": cut_node,
    "lose-node": lambda strike: cut_node(strike, until_down=True),
    "full-state": fill_state,
    "full-spool": fill_spool,
    "truncate-claim": truncate_claim,
    "truncate-spool": truncate_spool_file,
}
ON_POSTGRESQL: dict[str, Kind] = ON_EITHER_STORE | {
    "kill-standby": lambda strike: kill(strike, some_standby(strike), is_masked=True),
    "stop-standby": lambda strike: stop(strike, some_standby(strike), is_masked=True),
    "kill-database": lambda strike: kill(strike, database_of(strike).primary),
    "stop-database": lambda strike: stop(strike, database_of(strike).primary),
    "cut-leader": cut_leader,
    "cut-leader-database": cut_leader_from_database,
    "switch-database": switch_database,
    "switch-cut-database": switch_cut_database,
}
