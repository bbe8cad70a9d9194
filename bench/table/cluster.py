"""A local cluster for one row: its commands, its daemons, and the load generator."""

import array
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import machine, users
from .postgres import Postgres
from .setup import BENCH, Failure, Figures, Setup, require

SCRATCH = Path(os.environ.get("TMPDIR", "/var/tmp"))  # Not /tmp, which may be memory.
INTERRUPTIONS = {signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGTERM}  # Put off while a cluster stops.
PLAIN_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "ALLOT_TIMEOUT": "300"}


def configuration(nodes: int, changes: dict[str, str]) -> str:
    """A tenth of the nodes have GPUs."""
    lines = (BENCH / "table" / "slurm.conf").read_text().splitlines()
    settings = dict(line.split("=", 1) for line in lines if line and not line.startswith("#")) | changes
    size = "Sockets=2 CoresPerSocket=32 ThreadsPerCore=1 RealMemory=256000"
    with_gpus = nodes // 10
    return "".join(f"{key}={value}\n" for key, value in settings.items()) + (
        f"NodeName=n[1-{nodes - with_gpus}] {size}\n"
        + (f"NodeName=g[1-{with_gpus}] {size} Gres=gpu:4\n" if with_gpus else "")
        + "PartitionName=batch Nodes=ALL Default=YES MaxTime=7-0 State=UP\n")


class Cluster:
    def __init__(self, setup: Setup, folder: Path, nodes: int, changes: dict[str, str]) -> None:
        self.setup = setup
        self.folder = folder
        self.work = folder / "work"
        self.nodes = nodes
        self.config = configuration(nodes, changes | setup.settings)
        self.env = PLAIN_ENVIRONMENT | {"HOME": str(self.work)}
        self.last_counts: dict[str, int] = {}
        self.pids: dict[str, int] = {}
        self.children: list[subprocess.Popen[str]] = []
        self.accepted: dict[int, int] = {}  # Each id that was acknowledged, and how many jobs it stands for.
        self.database: Postgres | None = None

    def start(self, options: list[str], own_settings: str) -> None:
        self.folder.chmod(0o755)
        self.work.mkdir()
        self.work.chmod(0o1777)
        (self.folder / "slurm.conf").write_text(self.config)
        (self.folder / "registry.cfg").write_text(users.registry())
        if self.setup.on_postgres:
            self.database = Postgres(self.folder / "postgres")
            self.database.start()
            own_settings += f"StateStore={self.database.uri}\n"
        (self.folder / "allot.conf").write_text(own_settings)
        allot, where = str(self.setup.built("bin/allot")), ["--dir", str(self.folder)]
        self.run(allot, "up", "--config", str(self.folder / "slurm.conf"), *where, *options)
        self.pids = self.noted_pids()
        exported = self.run("sh", "-c", self.run(allot, "env", *where) + "\nenv -0")
        self.env = dict(entry.split("=", 1) for entry in exported.split("\0") if entry)
        self.run("sacctmgr", "-i", "load", str(self.folder / "registry.cfg"))

    def noted_pids(self) -> dict[str, int]:
        return {path.stem: int(path.read_text()) for path in self.folder.glob("run/*.pid")}

    def stop(self, has_processes: bool) -> None:
        """Emulated jobs need no cancelling, which for millions of them would take long."""
        for child in self.children:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        if has_processes:
            with suppress(subprocess.TimeoutExpired):
                subprocess.run([self.setup.build / "bin/allot", "down", "--dir", self.folder], timeout=90,
                               stdout=subprocess.DEVNULL, check=False)
        for pid in self.noted_pids().values():
            with suppress(FileNotFoundError, ProcessLookupError):
                if os.fsencode(self.folder) in Path(f"/proc/{pid}/cmdline").read_bytes():
                    kill(pid)
        if self.database:
            self.database.stop()

    def run(self, *command: str) -> str:
        done = subprocess.run(command, cwd=self.work, env=self.env, text=True, stdin=subprocess.DEVNULL,
                              capture_output=True, check=False)
        require(done.returncode == 0, f"`{' '.join(command)}` exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def spawn(self, command: list[str], log: str, env: dict[str, str] | None = None) -> subprocess.Popen[str]:
        """It is killed with its children when the cluster stops."""
        with (self.folder / "log" / f"{log}.log").open("a") as errors:
            child = subprocess.Popen(command, cwd=self.work, env=self.env | (env or {}), text=True,
                                     stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors,
                                     start_new_session=True)
        self.children.append(child)
        return child

    def log(self, name: str) -> list[str]:
        return (self.folder / "log" / f"{name}.log").read_text(errors="replace").splitlines()

    def sbatch(self, *arguments: str, tasks: int = 1) -> int:
        job = int(self.run("sbatch", "--parsable", *arguments))
        self.accept(job, tasks)
        return job

    def accept(self, job: int, tasks: int) -> None:
        require(job not in self.accepted, f"two submissions got the id {job}")
        self.accepted[job] = tasks

    def check_alive(self) -> None:
        for name, pid in self.pids.items():
            if not machine.is_alive(pid):
                raise Failure(f"the {name} has died; its log ends: " + "\n".join(self.log(name)[-5:]))

    def until(self, is_done: Callable[[], bool], pause: float = 0.02) -> None:
        """The row's timeout bounds the wait."""
        while not is_done():
            self.check_alive()
            time.sleep(pause)

    def emulator(self) -> dict[str, int]:
        report = self.folder / "run" / "emulator.json"
        report.unlink(missing_ok=True)
        self.check_alive()
        os.kill(self.pids["emulator"], signal.SIGUSR1)
        self.until(report.exists, 0.002)
        self.last_counts = json.loads(report.read_text())
        require(self.last_counts["launched_twice"] == 0, "an attempt was launched twice")
        return self.last_counts

    def all_nodes_serve(self) -> bool:
        states = set(self.run("sinfo", "-h", "-o", "%T").split())
        return bool(states) and states <= {"idle", "mixed", "allocated", "completing"}

    def replace_controller(self, env: dict[str, str] | None = None) -> None:
        """SIGKILL, and the same command line again as soon as it has gone, as a service manager would do."""
        old = self.pids["controller"]
        command = Path(f"/proc/{old}/cmdline").read_text().split("\0")[:-1]
        kill(old)
        self.pids["controller"] = self.spawn(command, "controller", env).pid

    def await_agents(self) -> None:
        """After a new controller was started. Asking it first keeps the old connections from being counted."""
        def is_connected() -> bool:
            counts = self.emulator()
            return counts["connected"] == counts["connections"]

        self.run("sinfo", "-n", "n1")
        self.until(is_connected)
        self.until(self.all_nodes_serve, 0.05)

    def await_rest(self) -> None:
        """Until the controller uses under a tenth of a core, or for 30 s."""
        pid, deadline = self.pids["controller"], time.monotonic() + 30
        while time.monotonic() < deadline:
            before = machine.cpu_seconds(pid)
            time.sleep(0.5)
            if machine.cpu_seconds(pid) - before < 0.05:
                return

    def disk_bytes(self) -> dict[str, int]:
        if self.database:
            return {"tables": self.database.table_bytes()}
        sizes = {}
        for path in sorted((self.folder / "state").rglob("*")):
            with suppress(FileNotFoundError):
                sizes[path.name] = path.stat().st_blocks * 512
        return sizes

    def meter(self) -> machine.CpuMeter:
        return machine.CpuMeter(dict(self.pids))

    def describe(self) -> Figures:
        return {"emulated": "emulator" in self.pids, "nodes": self.nodes, "slurm_conf": self.config.splitlines()}


def kill(pid: int) -> None:
    """Returns when its last thread has gone, and with it the sockets and locks."""
    def is_gone() -> bool:
        try:
            return not machine.is_alive(pid) and len(os.listdir(f"/proc/{pid}/task")) <= 1
        except (FileNotFoundError, ProcessLookupError):
            return True

    os.kill(pid, signal.SIGKILL)
    while not is_gone():
        time.sleep(0.002)


class Load:
    """A run of the load generator, which goes on in the background."""

    def __init__(self, cluster: Cluster, submissions: int, *options: str, tasks: int = 1) -> None:
        self.cluster = cluster
        self.tasks = tasks
        self.jobs = submissions * tasks
        self.ids = cluster.folder / "run" / "ids"
        port = (cluster.folder / "run" / "port").read_text().strip()
        self.process = cluster.spawn(
            [str(cluster.setup.built("bench/load_generator")), "--controller", f"127.0.0.1:{port}",
             "--tls-dir", str(cluster.folder / "tls/admin/local-cluster"), "--first-uid", str(users.FIRST_UID),
             "--count", str(submissions), "--tasks", str(tasks), "--ids", str(self.ids), *options], "load")

    def check(self) -> None:
        if self.process.poll():
            raise Failure("the load generator failed: " + "\n".join(self.cluster.log("load")))

    def finish(self) -> Figures:
        said, _ = self.process.communicate()
        self.check()
        for job in array.array("I", self.ids.read_bytes()):
            self.cluster.accept(job, self.tasks)
        summary: Figures = json.loads(said)
        return summary


@contextmanager
def running_cluster(setup: Setup, name: str, nodes: int, changes: dict[str, str] | None = None, *,
                    is_emulated: bool = True, connections: int | None = None,
                    own_settings: str = "") -> Iterator[Cluster]:
    users.provide()
    folder = Path(tempfile.mkdtemp(prefix=f"{name}." if setup.keep else "allot-bench.", dir=setup.keep or SCRATCH))
    cluster = Cluster(setup, folder.resolve(), nodes, changes or {})
    try:
        spread = [f"--connections={connections}"] if connections else []
        cluster.start(["--emulate", *spread] if is_emulated else [], own_settings)
        yield cluster
    except Failure as problem:
        if not cluster.last_counts:
            raise
        raise Failure(f"{problem}\n  The emulator last counted {cluster.last_counts}") from problem
    finally:
        signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTIONS)
        try:
            cluster.stop(has_processes=not is_emulated)
        finally:
            if not setup.keep:
                shutil.rmtree(folder, ignore_errors=True)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, INTERRUPTIONS)
