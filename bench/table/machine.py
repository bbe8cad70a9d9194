"""What /proc says of this machine and its processes."""

import os
import platform
import subprocess
from collections import Counter
from pathlib import Path

from .setup import Figures

TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


def fields_of(path: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in Path(path).read_text().splitlines())
    return {name.strip(): value.strip() for name, _, value in pairs}


def bytes_in(path: str, name: str) -> int:
    return int(fields_of(path).get(name, "0").split()[0]) * 1024


def hardware(folder: Path) -> Figures:
    mount = subprocess.run(["findmnt", "-fno", "FSTYPE", "-T", folder], text=True, capture_output=True, check=False)
    return {
        "processor": fields_of("/proc/cpuinfo").get("model name", platform.machine()),
        "cores": len(os.sched_getaffinity(0)),
        "memory_bytes": bytes_in("/proc/meminfo", "MemTotal"),
        "kernel": platform.release(),
        "file_system": mount.stdout.strip(),
    }


def read_stat(path: Path) -> tuple[str, str, float]:
    """A task's name, state and CPU seconds. One that is gone has the state X."""
    try:
        name, _, rest = path.read_text().partition("(")[2].rpartition(")")
    except (FileNotFoundError, ProcessLookupError):
        return "", "X", 0
    fields = rest.split()
    return name, fields[0], (int(fields[11]) + int(fields[12])) / TICKS_A_SECOND


def is_alive(pid: int) -> bool:
    return read_stat(Path(f"/proc/{pid}/stat"))[1] not in "XZ"


def cpu_seconds(pid: int) -> float:
    return read_stat(Path(f"/proc/{pid}/stat"))[2]


def resident_bytes(pid: int) -> int:
    return bytes_in(f"/proc/{pid}/status", "VmRSS")


def peak_bytes(pid: int) -> int:
    return bytes_in(f"/proc/{pid}/status", "VmHWM")


def thread_seconds(pid: int) -> dict[str, float]:
    """By name. Threads that share one are numbered in the order that they started."""
    seconds, seen = {}, Counter[str]()
    for task in sorted(Path(f"/proc/{pid}/task").iterdir(), key=lambda path: int(path.name)):
        name, _, used = read_stat(task / "stat")
        name = "main" if task.name == str(pid) else name
        seen[name] += 1
        seconds[name if seen[name] == 1 else f"{name} {seen[name]}"] = used
    return seconds


def machine_seconds() -> dict[str, float]:
    user, nice, system, idle, disk, irq, soft_irq, stolen = map(int, Path("/proc/stat").read_text().split()[1:9])
    ticks = {"user": user + nice, "system": system + irq + soft_irq, "idle": idle, "awaiting_disk": disk,
             "stolen": stolen}
    return {name: count / TICKS_A_SECOND for name, count in ticks.items()}


class CpuMeter:
    """The CPU seconds used since it was made. `clients` are our children that have exited."""

    def __init__(self, pids: dict[str, int]) -> None:
        self.pids = pids
        self.before = self.totals()

    def totals(self) -> dict[str, dict[str, float]]:
        own = os.times()
        processes = {"clients": own.children_user + own.children_system, "harness": own.user + own.system}
        for name, pid in self.pids.items():
            kind = "agents" if name.startswith("agent-") else name
            processes[kind] = processes.get(kind, 0) + cpu_seconds(pid)
        return {"processes": processes, "controller_threads": thread_seconds(self.pids["controller"]),
                "machine": machine_seconds()}

    def read(self) -> dict[str, dict[str, float]]:
        return {part: {name: round(used - self.before[part].get(name, 0), 2) for name, used in totals.items()}
                for part, totals in self.totals().items()}
