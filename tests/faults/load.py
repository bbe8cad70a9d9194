"""Submissions from the login host, and a record of what sbatch answered to each."""

import base64
import random
import shutil
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .cluster import Cluster
from .ledger import Ledger
from .waiting import PATIENCE, Failure, until

USER = "daemon"
MOST_THREADS = 10  # Bounds the sbatch commands that wait during an outage.


@dataclass(frozen=True)
class Job:
    code: int
    wait: str = "0"  # As in job.sh.
    tasks: int = 1  # More make an array.
    srun_nodes: int = 0
    requeue: bool = True
    node: str | None = None
    is_large: bool = False
    patience: int = PATIENCE  # sbatch's. A short one leaves some outcomes unknown.


@dataclass
class Submission:
    name: str
    job: Job
    time: float
    job_id: int | None = None
    complaint: str = ""

    @property
    def outcome(self) -> str:
        if self.job_id is not None:
            return "acknowledged"
        return "unknown" if "outcome is unknown" in self.complaint else "refused"


def random_job(chance: random.Random) -> Job:
    job = Job(code=chance.choice([0, chance.randrange(2, 100)]), wait=chance.choice(["0", "0", "0.05", "0.5"]),
              requeue=chance.random() < 0.8, patience=chance.choice([1, PATIENCE]))
    return chance.choices(
        [job, replace(job, tasks=4), replace(job, wait=f"{chance.uniform(2, 10):.1f}"),
         replace(job, srun_nodes=chance.randint(1, 2), wait=chance.choice(["0", "1", "4"]))],
        weights=[5, 1, 2, 2])[0]


class Load:
    def __init__(self, cluster: Cluster) -> None:
        self.folder = cluster.folder / "jobs"
        self.folder.mkdir()
        shutil.chown(self.folder, USER)
        shutil.copyfile(Path(__file__).with_name("job.sh"), self.folder / "job.sh")
        (self.folder / "job.sh").chmod(0o755)
        self.ledger = Ledger(self.folder / "ledger")
        self.submissions: dict[str, Submission] = {}
        self._cluster, self._lock, self._counts = cluster, threading.Lock(), Counter[str]()
        self._enough = threading.Event()
        self._threads: list[threading.Thread] = []
        self._unfinished = 0

    def submit(self, purpose: str, job: Job) -> Submission:
        with self._lock:
            self._counts[purpose] += 1
            name = f"{purpose}-{self._counts[purpose]}"
            submission = self.submissions[name] = Submission(name, job, time.time())
        script = self.folder / "job.sh"
        if job.is_large:  # Unlike any other, since the store keeps one copy of equal scripts.
            padding = base64.encodebytes(random.Random(name).randbytes(700_000)).decode()
            text, script = script.read_text(), self.folder / "large.sh"
            script.write_text(text + "#" + padding.replace("\n", "\n#"))
        options = [f"--job-name={name}", "--output=output", "--open-mode=append", f"--nodes={job.srun_nodes or 1}",
                   "--requeue" if job.requeue else "--no-requeue"]
        options += [f"--array=0-{job.tasks - 1}"] if job.tasks > 1 else []
        options += [f"--nodelist={job.node}"] if job.node else []
        done = subprocess.run(
            [*self._cluster.client("login", USER, job.patience), "sbatch", "--parsable", *options, str(script),
             job.wait, str(job.code), "srun" if job.srun_nodes else "script"],
            cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=job.patience + PATIENCE,
            check=False)
        submission.complaint = done.stderr.strip()
        if done.returncode == 0:
            submission.job_id = int(done.stdout.split(";")[0])
        with self._lock, (self._cluster.folder / "submissions").open("a") as record:
            print(submission, file=record)
        return submission

    def insist(self, purpose: str, job: Job) -> Submission:
        """Submits until one is acknowledged."""
        def accepted() -> Submission | None:
            submission = self.submit(purpose, job)
            return submission if submission.job_id is not None else None
        return until(f"a {purpose} job is accepted", accepted, pause=0.25)

    def insist_meanwhile(self, purpose: str, job: Job) -> None:
        self._meanwhile(partial(self.insist, purpose, job))

    def start(self, chance: random.Random, rate: float) -> None:
        def keep_submitting() -> None:
            while not self._enough.wait(chance.expovariate(rate)):
                job = random_job(chance)
                if threading.active_count() < MOST_THREADS:
                    self._meanwhile(partial(self.submit, "load", job))
        self._meanwhile(keep_submitting)

    def finish(self) -> None:
        """Returns once every sbatch has."""
        self._enough.set()
        for thread in self._threads:
            thread.join()
        if self._unfinished:
            raise Failure("a submission ended in an error, which is shown above")

    def _meanwhile(self, work: Callable[[], object]) -> None:
        def run() -> None:
            work()
            with self._lock:
                self._unfinished -= 1
        thread = threading.Thread(target=run, daemon=True)  # A run that has failed does not wait for it.
        with self._lock:
            self._unfinished += 1
            thread.start()
            self._threads.append(thread)

    def first_start(self, submitted_after: float) -> float | None:
        """When a job that was submitted after that time first ran."""
        return next((entry.time for entry in self.ledger.entries() if entry.time > submitted_after
                     and self.submissions[entry.name].time > submitted_after), None)
