"""The check that every job ended exactly once."""

import sqlite3
from contextlib import closing

from .cluster import Cluster
from .setup import Figures, require

BY_SUBMISSION = """
    SELECT array_id, count(*), count(DISTINCT array_task), max(array_task) + 1
    FROM attempts WHERE array_id IS NOT NULL GROUP BY array_id
    UNION ALL
    SELECT job_id, 1, 1, 1 FROM attempts WHERE array_id IS NULL"""


def open_history(cluster: Cluster) -> closing[sqlite3.Connection]:
    """PostgreSQL's is read from a backup, which is in SQLite's format."""
    state = cluster.folder / ("backup" if cluster.database else "state")
    if cluster.database:
        cluster.run("allot", "backup", "--config", str(cluster.folder / "slurm.conf"), str(state))
    return closing(sqlite3.connect((state / "history.db").as_uri() + "?mode=ro", uri=True))


def await_history(cluster: Cluster) -> None:
    """sacct answers only when history has every commit made before it asked."""
    cluster.run("sacct", "-nX", "-j", "1_0")


def check_history(cluster: Cluster, expected: dict[str, int]) -> Figures:
    """History has one first attempt for each job that was acknowledged, in these states, and nothing else."""
    await_history(cluster)
    unseen = dict(cluster.accepted)
    with open_history(cluster) as history:
        for job, rows, distinct, span in history.execute(BY_SUBMISSION):
            require(job in unseen, f"history has job {job} twice, or it was never acknowledged")
            tasks = unseen.pop(job)
            require(rows == distinct == span == tasks,
                    f"job {job} has {tasks} tasks, and history has {rows} rows for {distinct} of them")
        require(not unseen, f"history lacks {len(unseen)} acknowledged jobs, such as {next(iter(unseen), 0)}")
        totals = history.execute("""SELECT state, count(*), sum(attempt > 0 OR end_ms = 0), sum(start_ms - submit_ms)
                                    FROM attempts GROUP BY state""").fetchall()
        outages = history.execute("SELECT node, reason FROM node_events LIMIT 3").fetchall()
    states = {state: count for state, count, _, _ in totals}
    require(states == expected, f"history has {states}, not {expected}")
    require(not any(odd for _, _, odd, _ in totals), "history has attempts that are repeats, or have no end")
    require(not outages, f"nodes were out of service: {outages}")
    waits = {state: round(waited / count, 1) for state, count, _, waited in totals if state == "COMPLETED"}
    return {"history": states, "mean_wait_ms": waits.get("COMPLETED")}


def check_ends(cluster: Cluster, completed: int, cancelled: int = 0) -> Figures:
    """History and the emulator agree that each job was launched once and ended once."""
    jobs = completed + cancelled
    cluster.until(lambda: cluster.emulator()["forgotten"] >= jobs, 0.1)
    states = {state: count for state, count in (("COMPLETED", completed), ("CANCELLED", cancelled)) if count}
    found = check_history(cluster, states)
    counts = cluster.emulator()
    require(counts["launched"] == counts["ended"] == jobs and counts["running"] == 0,
            f"the emulator did not launch and end exactly {jobs} jobs")
    return found | {"emulator": counts}
