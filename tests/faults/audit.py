"""Compares three accounts of a run: what sbatch answered, what the jobs wrote, and what sacct shows."""

import enum
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .history import Attempt
from .ledger import Entry
from .load import Submission


class Harm(enum.Enum):
    """What a fault is documented to cost."""
    LOSS = "an attempt or a step ends NODE_FAIL"
    SILENCE = "the same, and the attempt may run on beside the next"
    REFUSAL = "srun is refused a step"


@dataclass(frozen=True)
class Excuse:
    harm: Harm
    nodes: frozenset[str]
    job: str | None  # Only this one.
    began: float
    ended: float

    def covers(self, attempt: Attempt) -> bool:
        overlaps = attempt.start <= self.ended and attempt.end + 1 >= self.began  # sacct drops the fractions.
        return overlaps and bool(self.nodes & attempt.nodes) and self.job in (None, attempt.name)


class Audit:
    def __init__(self, entries: Iterable[Entry], attempts: Iterable[Attempt], excuses: list[Excuse]) -> None:
        self._excuses = excuses
        self._entries: dict[tuple[str, int], list[Entry]] = defaultdict(list)
        self._attempts: dict[tuple[str, int], list[Attempt]] = defaultdict(list)
        for entry in entries:
            self._entries[entry.name, entry.index].append(entry)
        for attempt in sorted(attempts, key=lambda each: each.number):
            self._attempts[attempt.name, attempt.index].append(attempt)

    def problems(self, submissions: Iterable[Submission]) -> Iterator[str]:
        seen = {key for key, found in (*self._entries.items(), *self._attempts.items()) if found}
        ids = Counter(attempts[0].job_id for attempts in self._attempts.values() if attempts)
        yield from (f"{count} jobs have the id {job_id}" for job_id, count in ids.items() if count > 1)
        for submission in submissions:
            keys = [(submission.name, index) for index in range(submission.job.tasks)]
            exists = not seen.isdisjoint(keys)
            seen.difference_update(keys)
            if submission.outcome == "refused" and exists:
                yield f"{submission.name} exists, but sbatch said: {submission.complaint}"
            if submission.outcome == "acknowledged" or exists:
                for name, index in keys:
                    yield from (f"{name}[{index}] {problem}" for problem in self._check_job(submission, index))
        yield from (f"{name}[{index}] was never submitted" for name, index in sorted(seen))

    def _check_job(self, submission: Submission, index: int) -> Iterator[str]:
        attempts, entries = self._attempts[submission.name, index], self._entries[submission.name, index]
        if not attempts:
            yield "is not in history"
            return
        numbers = [attempt.number for attempt in attempts]
        if numbers != list(range(len(attempts))):
            yield f"has the attempts {numbers} in history"
        ids = {attempt.job_id for attempt in attempts} | {entry.job_id for entry in entries}
        if len(ids) > 1:
            yield f"has the ids {sorted(ids)}"
        if submission.job_id not in (None, attempts[0].submitted_id):
            yield f"was acknowledged as {submission.job_id}, and is {attempts[0].submitted_id} in history"
        for number in sorted({entry.attempt for entry in entries} - set(numbers)):
            yield f"ran attempt {number}, which is not in history"
        if any(attempt.state != "NODE_FAIL" for attempt in attempts[:-1]):
            yield "was run again after it had ended"
        if submission.job.requeue and attempts[-1].state == "NODE_FAIL":
            yield "was not requeued"
        if not submission.job.requeue and len(attempts) > 1:
            yield "was requeued against its wish"
        for attempt in attempts:
            problems = self._check_attempt(attempt, entries, submission.job.code + index, submission.job.srun_nodes)
            yield from (f"attempt {attempt.number} (job {attempt.job_id}) {problem}" for problem in problems)

    def _check_attempt(self, attempt: Attempt, job_entries: list[Entry], code: int, tasks: int) -> Iterator[str]:
        entries = [entry for entry in job_entries if entry.attempt == attempt.number]
        events = Counter(entry.event for entry in entries)
        task_nodes = {entry.node for entry in entries if entry.event == "task"}
        end = next((entry for entry in entries if entry.event == "end"), None)
        if events["start"] > 1 or events["task"] > len(task_nodes):
            yield "started twice"
        if attempt.open_steps:
            yield f"has steps that never ended: {', '.join(attempt.open_steps)}"

        if attempt.state == "NODE_FAIL":
            if not self._is_excused(attempt, Harm.LOSS, Harm.SILENCE):
                yield "ended NODE_FAIL, which no fault explains"
            overlaps = end and any(other.attempt > attempt.number and other.time < end.time for other in job_entries)
            if overlaps and not self._is_excused(attempt, Harm.SILENCE):
                yield "ran on beside a later attempt"
        elif end is None:
            yield f"is {attempt.state} in history, but never ran to its end"
        elif (attempt.state, attempt.exit_code) != ("FAILED" if end.code else "COMPLETED", f"{end.code}:0"):
            yield f"exited with {end.code}, and is {attempt.state} {attempt.exit_code} in history"
        elif (end.code, events["task"]) != (code, tasks) and not (tasks and self._is_excused(attempt, *Harm)):
            yield f"ran {events['task']} of {tasks} tasks and exited with {end.code}, where {code} was due"

    def _is_excused(self, attempt: Attempt, *harms: Harm) -> bool:
        return any(excuse.harm in harms and excuse.covers(attempt) for excuse in self._excuses)
