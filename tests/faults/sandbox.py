"""The namespaces that hold a whole run.

Nothing in them has a route to the machine's own network. When their first process ends, the kernel kills the
rest and drops their links and mounts, however the run ended.
"""

import os
import subprocess
from pathlib import Path

from .machines import command

UNSHARE = ["unshare", "--net", "--ipc", "--mount-proc", "--pid", "--kill-child"]
PROGRAMS = Path("/run/bin")


def obstacle() -> str | None:
    if os.geteuid() != 0:
        return "it needs root, to act as other users and make namespaces"
    trial = "ip link add name hub type bridge && ip link add type veth && nft add table bridge trial"
    tried = subprocess.run([*UNSHARE, "sh", "-c", trial], capture_output=True, text=True, check=False)
    if tried.returncode != 0:
        return f"it needs namespaces, bridges, veth links and nftables: {tried.stderr.strip()}"
    return None


def run_inside(words: list[str]) -> int:
    init = ["sh", "-c", '"$@"; exit', "init"]  # The shell reaps orphans meanwhile.
    with subprocess.Popen(["setpriv", "--pdeathsig=KILL", *UNSHARE, *init, *words], start_new_session=True) as child:
        try:
            return child.wait()
        finally:
            child.kill()


def is_inside() -> bool:
    return os.getppid() == 1 and os.getpid() == 2


def furnish(programs: Path) -> None:
    """Every user can run the programs at PROGRAMS, wherever they were built."""
    for folder, mode in (("/run", "755"), ("/dev/shm", "1777")):
        command("mount", "-t", "tmpfs", "-o", f"mode={mode}", "tmpfs", folder)
    PROGRAMS.mkdir()
    command("mount", "--bind", programs, PROGRAMS)
