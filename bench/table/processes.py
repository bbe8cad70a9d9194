"""The rows whose jobs are real processes."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import audit, users
from .cluster import Cluster, Load, running_cluster
from .recovery import spread
from .setup import BENCH, Figures, Setup, Skipped, require

RATIOS = {"jobs": 10, "array": 18, "submit": 3, "chain": 200, "start": 150, "srun": 5, "query": 8}
HEAVY_USER, OTHER_USER = 0, 1


def versus(setup: Setup) -> Figures:
    if not users.IS_ROOT:
        raise Skipped("Slurm's daemons need root")
    if setup.scale != 1:
        raise Skipped("it has only its full size")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "versus.json")
        command = [sys.executable, str(BENCH / "versus" / "versus"), "--with", str(setup.built("bin/allot")),
                   "--floor", "--cgroups", "--json", str(report)]
        with subprocess.Popen(command, stdout=sys.stderr) as child:
            try:
                child.wait()
            finally:
                child.send_signal(signal.SIGINT)  # If it still runs, this lets it stop its cluster.
                child.wait()
        require(child.returncode == 0, f"versus exited with {child.returncode}")
        return {"emulated": False, "measures": json.loads(report.read_text())["measures"]}


def time_starts(cluster: Cluster, count: int) -> list[float]:
    """From sbatch to the script's first line."""
    seconds = []
    for _ in range(count):
        with users.acting_as(OTHER_USER):
            began = time.perf_counter()
            job = cluster.sbatch("-t1", "--output=/dev/null", "--wrap", 'echo >>"started.$SLURM_JOB_ID"; echo >woken')
            with (cluster.work / "woken").open() as woken:
                woken.read()
            seconds.append(time.perf_counter() - began)
        require((cluster.work / f"started.{job}").exists(), f"job {job} did not run")
        time.sleep(0.2)
    return seconds


def clients(setup: Setup) -> Figures:
    """The heartbeats are frequent, so that a stall of a few seconds would lose a node."""
    if not users.IS_ROOT:
        raise Skipped("running jobs as two users needs root")
    jobs, loops, starts = setup.scaled(20_000), setup.scaled(100, least=2), setup.scaled(60, least=5)
    with running_cluster(setup, "clients", 8, {"SlurmdTimeout": "5"}, is_emulated=False) as cluster:
        Load(cluster, jobs, "--small", "--hold", "--users=1").finish()
        listed = cluster.run("squeue", "-h").count("\n")
        require(listed == jobs, f"squeue lists {listed} of {jobs} jobs")
        os.mkfifo(cluster.work / "woken")
        (cluster.work / "woken").chmod(0o666)
        alone = time_starts(cluster, min(starts, 15))

        listings = cluster.work / "listings"
        listings.touch()
        listings.chmod(0o666)
        become = ["setpriv", f"--reuid={users.FIRST_UID + HEAVY_USER}", f"--regid={users.gid_of(HEAVY_USER)}",
                  "--clear-groups"]
        script = f"""for loop in $(seq {loops}); do while squeue >/dev/null; do echo; done >>listings & done
                     wait -n; kill 0"""
        crowd = cluster.spawn([*become, "bash", "-c", script], "clients")
        cluster.until(lambda: listings.stat().st_size >= loops or crowd.poll() is not None)
        meter, began, before = cluster.meter(), time.monotonic(), listings.stat().st_size
        crowded = time_starts(cluster, starts)
        seconds, cpu, served = time.monotonic() - began, meter.read(), listings.stat().st_size - before
        require(crowd.poll() is None, "an squeue failed: " + "\n".join(cluster.log("clients")[-5:]))
        os.killpg(crowd.pid, signal.SIGKILL)

        lost = [line for line in cluster.log("controller") if "heartbeats" in line]
        require(not lost and cluster.all_nodes_serve(), f"a node timed out: {lost[:3]}")
        cluster.run("scancel", "--state=PENDING")
        cluster.until(lambda: not cluster.run("squeue", "-h"))
        require(all(path.read_text() == "\n" for path in cluster.work.glob("started.*")), "a job ran twice")
        return cluster.describe() | {
            "jobs": jobs, "clients": loops, "seconds": round(seconds, 3), "cpu_seconds": cpu,
            "listings_a_second": round(served / seconds, 1), "start": spread(crowded), "start_alone": spread(alone),
            "checked": audit.check_history(cluster, {"COMPLETED": len(alone) + starts, "CANCELLED": jobs})}
