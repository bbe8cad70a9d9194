"""What sacct shows."""

import re
from dataclasses import dataclass, field

from .cluster import NODES, Cluster


@dataclass
class Attempt:
    name: str
    index: int
    submitted_id: int  # An array's, for its tasks.
    job_id: int
    number: int
    state: str
    exit_code: str
    nodes: frozenset[str]
    start: int
    end: int
    open_steps: list[str] = field(default_factory=list)


def nodes_in(host_list: str) -> frozenset[str]:
    ranges = [(int(low), int(high or low)) for low, high in re.findall(r"(\d+)(?:-(\d+))?", host_list)]
    return frozenset(node for node in NODES if any(low <= int(node[1:]) <= high for low, high in ranges))


def number_in(text: str) -> int:
    return int(text) if text.isdigit() else 0


def read_history(cluster: Cluster) -> list[Attempt]:
    listing = cluster.administer("sacct", "-nP", "--allusers", "--duplicates", "--starttime=now-30days", "-o",
                                 "JobName,JobID,JobIDRaw,Restarts,State,ExitCode,NodeList,Start,End")
    (cluster.folder / "history").write_text(listing)
    attempts: list[Attempt] = []
    for line in listing.splitlines():
        name, label, job_id, restarts, state, exit_code, nodes, start, end = line.split("|")
        if "." not in label:
            submitted_id, _, index = label.partition("_")
            attempts.append(Attempt(name, number_in(index), int(submitted_id), int(job_id), int(restarts), state,
                                    exit_code, nodes_in(nodes), number_in(start), number_in(end)))
        elif state == "RUNNING" or not end.isdigit():
            attempts[-1].open_steps.append(label)
    return attempts
