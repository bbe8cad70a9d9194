"""The rows whose jobs keep running while the controller is killed."""

import math
import statistics
import time
from collections.abc import Callable
from functools import partial

from . import audit, machine, users
from .cluster import Cluster, Load, running_cluster
from .setup import Figures, Setup, require
from .throughput import TASKS_IN_ARRAY, follow, full_cluster

SLEEP_SECONDS = 86_400


def spread(seconds: list[float]) -> Figures:
    ordered = sorted(round(each * 1000, 2) for each in seconds)
    return {"median_ms": round(statistics.median(ordered), 2), "p99_ms": ordered[math.ceil(len(ordered) * 0.99) - 1],
            "worst_ms": ordered[-1], "all_ms": ordered}


def fill(cluster: Cluster, jobs: int, tasks: int = 1) -> Figures:
    """Starts small jobs that sleep, and waits for the controller to come to rest."""
    pid = cluster.pids["controller"]
    empty, meter = machine.resident_bytes(pid), cluster.meter()
    load = Load(cluster, max(1, jobs // tasks), "--small", f"--sleep={SLEEP_SECONDS}", tasks=tasks)
    samples = follow(cluster, load.jobs, "running", load)
    audit.await_history(cluster)
    ended = time.monotonic()
    load.process.wait()
    cpu, summary = meter.read(), load.finish()
    cluster.await_rest()
    return cluster.describe() | {
        "jobs": load.jobs, "tasks_each": tasks, "seconds": round(ended - summary.pop("began"), 3), "cpu_seconds": cpu,
        "empty_bytes": empty, "settled_bytes": machine.resident_bytes(pid), "peak_bytes": machine.peak_bytes(pid),
        "samples": samples, "load_generator": summary}


def time_commands(cluster: Cluster, rounds: int) -> Figures:
    """Each round submits a job, looks up an old one of anyone's, cancels the new one, and lists the nodes."""
    times: dict[str, list[float]] = {"sbatch": [], "squeue -j": [], "scancel": [], "sinfo": []}
    old_jobs = list(cluster.accepted)

    def timed(name: str, command: Callable[[], object]) -> str:
        began = time.perf_counter()
        said = command()
        times[name].append(time.perf_counter() - began)
        return str(said)

    (cluster.work / "job.sh").write_text(f"#!/bin/sh\nsleep {SLEEP_SECONDS}\n")
    for number in range(rounds):
        launched = cluster.emulator()["launched"]
        with users.acting_as(number % users.USERS):
            job = timed("sbatch", partial(cluster.sbatch, "-t60", "job.sh"))
            old = str(old_jobs[number * 7919 % len(old_jobs)])
            require(" R " in timed("squeue -j", partial(cluster.run, "squeue", "-j", old)), f"job {old} is not running")
        await_launch(cluster, launched + 1)
        with users.acting_as(number % users.USERS):
            timed("scancel", partial(cluster.run, "scancel", job))
            timed("sinfo", partial(cluster.run, "sinfo"))
    return {name: spread(seconds) for name, seconds in times.items()}


def await_launch(cluster: Cluster, count: int) -> None:
    cluster.until(lambda: cluster.emulator()["launched"] >= count, 0.002)


def crash(cluster: Cluster, running: int) -> Figures:
    """From SIGKILL until a new job has been accepted and has run, and every node has registered."""
    def cpus_in_use() -> str:
        return cluster.run("sinfo", "-h", "-o", "%C").strip()

    cluster.until(lambda: (counts := cluster.emulator())["launched"] - counts["forgotten"] == running)
    cpus = cpus_in_use()
    began = time.monotonic()
    cluster.replace_controller()
    meter = cluster.meter()
    cluster.sbatch("--wait", "-t1", "--wrap", "true")
    first_job = time.monotonic() - began
    cluster.await_agents()
    seconds, cpu = time.monotonic() - began, meter.read()

    require(cluster.emulator()["running"] == running, f"{running} jobs were running before the crash")
    require((after := cpus_in_use()) == cpus, f"sinfo's CPUs were {cpus} before the crash, and are {after}")
    cluster.await_rest()
    pid = cluster.pids["controller"]
    return {"seconds": round(seconds, 3), "first_job_seconds": round(first_job, 3), "cpu_seconds": cpu,
            "settled_bytes": machine.resident_bytes(pid), "peak_bytes": machine.peak_bytes(pid)}


def cancel_all(cluster: Cluster, cancelled: int) -> Figures:
    """The only job that has completed is the one that followed the crash."""
    began = time.monotonic()
    cluster.run("scancel", "--partition=batch")
    cluster.until(lambda: cluster.emulator()["forgotten"] > cancelled, 0.1)
    return {"cancel_seconds": round(time.monotonic() - began, 3), "checked": audit.check_ends(cluster, 1, cancelled)}


def running(setup: Setup) -> Figures:
    rounds = setup.scaled(300, least=5)
    with running_cluster(setup, "running", full_cluster(setup)) as cluster:
        figures = fill(cluster, setup.scaled(2_000_000))
        figures["commands"] = time_commands(cluster, rounds)
        figures["recovery"] = crash(cluster, figures["jobs"])
        return figures | cancel_all(cluster, figures["jobs"] + rounds)


def running_arrays(setup: Setup) -> Figures:
    with running_cluster(setup, "running_arrays", full_cluster(setup)) as cluster:
        figures = fill(cluster, setup.scaled(2_000_000), TASKS_IN_ARRAY)
        figures["recovery"] = crash(cluster, figures["jobs"])
        return figures | cancel_all(cluster, figures["jobs"])


def reconnect(setup: Setup) -> Figures:
    """A connection's memory is the difference from the same nodes and jobs on a single one."""
    nodes = setup.scaled(10_000, least=20)
    measured: dict[int, Figures] = {}
    for connections in (1, nodes):
        with running_cluster(setup, "reconnect", nodes, connections=connections) as cluster:
            figures = fill(cluster, nodes)
            figures["connections"] = cluster.emulator()["connected"]
            require(figures["connections"] == connections, f"{figures['connections']} of {connections} connected")
            figures["recovery"] = crash(cluster, nodes)
            measured[connections] = figures | cancel_all(cluster, nodes)
    one, many = measured[1], measured[nodes]
    return many | {
        "bytes_a_connection": (many["recovery"]["settled_bytes"] - one["recovery"]["settled_bytes"]) // (nodes - 1),
        "on_one_connection": one["recovery"]}
