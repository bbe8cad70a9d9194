"""Hosts made of namespaces, the bridge that joins them, and small disks."""

import os
import pwd
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .waiting import PATIENCE, Failure, until

SUBNET = "10.9.0"
DISK_BYTES = 1 << 30
Word = str | Path


def command(*words: Word) -> str:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE, check=False)
    if done.returncode != 0:
        raise Failure(f"{' '.join(map(str, words))} exited with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


class Host:
    """It has its own name and network, and shares files and process ids with the rest."""

    def __init__(self, name: str, number: int, folder: Path) -> None:
        self.name, self.address, self.folder = name, f"{SUBNET}.{number}", folder
        folder.mkdir()
        net, uts = Path(f"/run/{name}.net"), Path(f"/run/{name}.uts")
        net.touch()
        uts.touch()
        self._namespaces = [f"--net={net}", f"--uts={uts}"]
        command("unshare", *self._namespaces, "sh", "-c", f"echo {name} >/proc/sys/kernel/hostname")
        command("ip", "link", "add", "name", f"to-{name}", "up", "master", "hub", "type", "veth",
                "peer", "name", "eth0", "netns", net)
        command(*self.enter(), "sh", "-c",
                f"ip address add {self.address}/24 dev eth0 && ip link set eth0 up && ip link set lo up")

    def enter(self, user: str = "root") -> list[str]:
        """The words to put before a command. It keeps their process id."""
        account = pwd.getpwnam(user)
        return ["nsenter", *self._namespaces, f"--setuid={account.pw_uid}", f"--setgid={account.pw_gid}"]


class Network:
    def __init__(self, names: Iterable[str], folder: Path) -> None:
        command("ip", "link", "add", "name", "hub", "up", "type", "bridge")
        command("nft", "add table bridge faults; add chain bridge faults cuts { type filter hook forward priority 0; }")
        self.hosts = {name: Host(name, number, folder / name) for number, name in enumerate(names, 1)}
        lines = ["127.0.0.1 localhost", *(f"{host.address} {host.name}" for host in self.hosts.values())]
        Path("/run/hosts").write_text("\n".join(lines) + "\n")
        command("mount", "--bind", "/run/hosts", "/etc/hosts")

    def cut(self, host: Host, others: Iterable[Host] | None = None) -> None:
        """The bridge drops IP both ways, by default with everyone. ARP passes, so no sender gets an error."""
        rest = ", ".join(other.address for other in others or self.hosts.values())
        command("nft", f"add rule bridge faults cuts ip saddr {host.address} ip daddr {{ {rest} }} drop;"
                       f"add rule bridge faults cuts ip daddr {host.address} ip saddr {{ {rest} }} drop")

    def mend(self) -> None:
        command("nft", "flush chain bridge faults cuts")


class Disk:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir()
        command("mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES},mode=711", "tmpfs", path)

    @contextmanager
    def full(self) -> Iterator[None]:
        """Shrinks the disk to what it holds, and again whenever something is deleted."""
        enough = threading.Event()

        def keep_full() -> None:
            while not enough.wait(0.02):
                self._shrink()
        until(f"{self.path} is full", self._shrink, pause=0)
        keeper = threading.Thread(target=keep_full, daemon=True)
        keeper.start()
        try:
            yield
        finally:
            enough.set()
            keeper.join()
            self._resize(DISK_BYTES)

    def _shrink(self) -> bool:
        status = os.statvfs(self.path)
        if status.f_bfree:
            with suppress(Failure):  # It has grown meanwhile.
                self._resize((status.f_blocks - status.f_bfree) * status.f_frsize)
        return status.f_bfree == 0

    def _resize(self, size: int) -> None:
        command("mount", "-o", f"remount,size={size}", self.path)
