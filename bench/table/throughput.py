"""The rows whose jobs end at once."""

import sys
import time

from . import audit, machine, users
from .cluster import Cluster, Load, running_cluster
from .setup import Figures, Setup, require

SYNC_DELAY_MS = 5
TASKS_IN_ARRAY = 100


def full_cluster(setup: Setup) -> int:
    return setup.scaled(100_000, least=20)


def follow(cluster: Cluster, jobs: int, counter: str, load: Load | None = None) -> list[Figures]:
    """Samples progress until one of the emulator's counts reaches `jobs`, more often as that comes near."""
    samples: list[Figures] = []
    began = time.monotonic()
    while True:
        done = cluster.emulator()[counter]
        seconds = time.monotonic() - began
        if done >= jobs or not samples or seconds >= samples[-1]["seconds"] + 0.25:
            samples.append({"seconds": round(seconds, 3), "jobs": done,
                            "resident_bytes": machine.resident_bytes(cluster.pids["controller"]),
                            "disk_bytes": sum(cluster.disk_bytes().values())})
        if done >= jobs:
            return samples
        if load:
            load.check()
        left = seconds * (jobs - done) / max(done, 1)
        time.sleep(max(0.01, min(left / 3, seconds / 4, 1)))


def conclude(cluster: Cluster, jobs: int, seconds: float, cpu: Figures, samples: list[Figures]) -> Figures:
    disk = cluster.disk_bytes()
    return cluster.describe() | {
        "jobs": jobs, "seconds": round(seconds, 3), "jobs_a_second": round(jobs / seconds), "cpu_seconds": cpu,
        "peak_bytes": machine.peak_bytes(cluster.pids["controller"]), "disk_bytes": disk,
        "disk_bytes_a_job": round(sum(disk.values()) / jobs), "samples": samples,
        "checked": audit.check_ends(cluster, jobs)}


def array(setup: Setup) -> Figures:
    jobs = setup.scaled(1_000_000, least=2)
    with running_cluster(setup, "array", full_cluster(setup)) as cluster:
        (cluster.work / "job.sh").write_text('#!/bin/sh\n./analyse "$SLURM_ARRAY_TASK_ID"\n')
        cluster.await_rest()
        meter, began = cluster.meter(), time.monotonic()
        job = cluster.sbatch(f"--array=0-{jobs - 1}", "-t60", "job.sh", tasks=jobs)
        samples = follow(cluster, jobs, "forgotten")
        state = cluster.run("sacct", "-nPX", "-o", "State", "-j", f"{job}_{jobs - 1}").strip()
        seconds, cpu = time.monotonic() - began, meter.read()
        require(state == "COMPLETED", f"sacct says '{state}' of the last task")
        return conclude(cluster, jobs, seconds, cpu, samples)


def pour(cluster: Cluster, submissions: int, *options: str, tasks: int = 1) -> Figures:
    """Times jobs from the load generator's first request until history has all their ends."""
    cluster.await_rest()
    meter = cluster.meter()
    load = Load(cluster, submissions, *options, tasks=tasks)
    samples = follow(cluster, load.jobs, "forgotten", load)
    audit.await_history(cluster)
    ended = time.monotonic()
    load.process.wait()
    cpu, summary = meter.read(), load.finish()
    return conclude(cluster, load.jobs, ended - summary.pop("began"), cpu, samples) | {
        "tasks_each": tasks, "limits": users.LIMITS, "load_generator": summary}


def separate(setup: Setup) -> Figures:
    with running_cluster(setup, "separate", full_cluster(setup)) as cluster:
        return pour(cluster, setup.scaled(1_000_000))


def slow_sync(setup: Setup) -> Figures:
    with running_cluster(setup, "slow_sync", full_cluster(setup)) as cluster:
        counter = cluster.folder / "run" / "syncs"
        counter.write_bytes(bytes(8))
        cluster.replace_controller({"LD_PRELOAD": str(setup.built("bench/libslow_sync.so")),
                                    "SLOW_SYNC_MS": str(SYNC_DELAY_MS), "SLOW_SYNC_COUNT": str(counter)})
        cluster.await_agents()

        def syncs() -> int:
            return int.from_bytes(counter.read_bytes(), sys.byteorder)

        # A change is answered only after its commit, so each of these must pass through the delay.
        for probe in range(5):
            before, began = syncs(), time.monotonic()
            cluster.run("scontrol", "update", "NodeName=n1", f"Comment=probe {probe}")
            require(syncs() > before and time.monotonic() - began >= SYNC_DELAY_MS / 1000,
                    "a change was acknowledged without a delayed sync")
        before = syncs()
        figures = pour(cluster, setup.scaled(1_000_000))
        require(syncs() > before, "no sync was delayed")
        return figures | {"sync_delay_ms": SYNC_DELAY_MS, "delayed_syncs": syncs() - before}


def fifths(samples: list[Figures]) -> list[Figures]:
    """The rate, and the most memory, while each fifth of the jobs ended."""
    found, first = [], 0
    for fifth in range(1, 6):
        last = next(at for at, sample in enumerate(samples) if sample["jobs"] * 5 >= samples[-1]["jobs"] * fifth)
        start, end = samples[max(0, min(first, last - 1))], samples[last]
        found.append({
            "jobs_a_second": round((end["jobs"] - start["jobs"]) / max(end["seconds"] - start["seconds"], 1e-3)),
            "resident_bytes": max(sample["resident_bytes"] for sample in samples[first:last + 1])})
        first = last
    return found


def endurance(setup: Setup, tasks: int = 1) -> Figures:
    """MaxJobCount bounds the queue, as at a site: the load generator tries again when it is full."""
    changes = {"MaxJobCount": str(setup.scaled(200_000, least=20 * tasks))}
    with running_cluster(setup, "endurance", full_cluster(setup), changes) as cluster:
        window = max(1, min(2000, 5000 // tasks))
        figures = pour(cluster, setup.scaled(10_000_000 // tasks), f"--window={window}", tasks=tasks)
        return figures | {"fifths": fifths(figures["samples"])}


def endurance_arrays(setup: Setup) -> Figures:
    return endurance(setup, TASKS_IN_ARRAY)
