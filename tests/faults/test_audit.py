"""The audit notices each way of losing or repeating a job, and excuses no more than a fault explains."""

import unittest
from dataclasses import replace

from .audit import Audit, Excuse, Harm
from .history import Attempt
from .ledger import Entry
from .load import Job, Submission

START = Entry("start", "a", 0, job_id=5, attempt=0, node="n1", step_pid=9, time=100, code=0)
END = replace(START, event="end", time=110, code=7)
ROW = Attempt("a", 0, 5, 5, number=0, state="FAILED", exit_code="7:0", nodes=frozenset({"n1"}), start=100, end=110)
LOST = replace(ROW, state="NODE_FAIL", exit_code="0:0", end=105)
RERUN = [replace(START, attempt=1, time=106), replace(END, attempt=1, time=116)]
RERUN_ROW = replace(ROW, number=1, start=106, end=116)
LOSS = Excuse(Harm.LOSS, frozenset({"n1"}), None, began=104, ended=107)
ACKNOWLEDGED = Submission("a", Job(7), 99, job_id=5)
UNKNOWN = replace(ACKNOWLEDGED, job_id=None, complaint="the outcome is unknown")


def audit(entries: list[Entry], rows: list[Attempt], submission: Submission = ACKNOWLEDGED,
          excuse: Excuse | None = None) -> str:
    return "\n".join(Audit(entries, rows, [excuse] if excuse else []).problems([submission]))


class AuditTest(unittest.TestCase):
    def test_sound_runs_pass(self) -> None:
        self.assertEqual("", audit([START, END], [ROW]))
        self.assertEqual("", audit([START, END], [ROW], UNKNOWN))
        self.assertEqual("", audit([], [], UNKNOWN))
        self.assertEqual("", audit([START, *RERUN], [LOST, RERUN_ROW], excuse=LOSS))

    def test_lost_jobs(self) -> None:
        self.assertIn("not in history", audit([], []))
        self.assertIn("not in history", audit([START, END], [], UNKNOWN))
        self.assertIn("a[1] is not in history", audit([START, END], [ROW], replace(UNKNOWN, job=Job(7, tasks=2))))
        self.assertIn("never ran to its end", audit([], [ROW]))
        self.assertIn("not requeued", audit([START], [LOST], excuse=LOSS))

    def test_repeated_jobs(self) -> None:
        task = replace(START, event="task")
        self.assertIn("started twice", audit([START, START, END], [ROW]))
        self.assertIn("started twice", audit([START, task, task, END], [ROW]))
        self.assertIn("has the ids", audit([START, END], [ROW, replace(ROW, job_id=6)], UNKNOWN))
        self.assertIn("has the attempts", audit([START, END], [ROW, ROW]))
        self.assertIn("after it had ended", audit([START, END, *RERUN], [ROW, RERUN_ROW], excuse=LOSS))
        self.assertIn("ran attempt 1", audit([START, END, *RERUN], [ROW]))
        self.assertIn("2 jobs have the id 5", audit([START, END], [ROW, replace(ROW, name="b")]))

    def test_jobs_that_should_not_exist(self) -> None:
        self.assertIn("sbatch said", audit([START, END], [ROW], replace(UNKNOWN, complaint="no space")))
        self.assertIn("never submitted", audit([START, END], [ROW], replace(UNKNOWN, name="b")))

    def test_wrong_records(self) -> None:
        self.assertIn("exited with 7", audit([START, END], [replace(ROW, exit_code="1:0")]))
        self.assertIn("is RUNNING", audit([START, END], [replace(ROW, state="RUNNING")]))
        self.assertIn("never ended", audit([START, END], [replace(ROW, open_steps=["5.0"])]))
        self.assertIn("acknowledged as 4", audit([START, END], [ROW], replace(ACKNOWLEDGED, job_id=4)))
        self.assertIn("0 of 2 tasks", audit([START, END], [ROW], replace(ACKNOWLEDGED, job=Job(7, srun_nodes=2))))

    def test_excuses_are_narrow(self) -> None:
        for excuse in (None, replace(LOSS, nodes=frozenset({"n2"})), replace(LOSS, job="b"),
                       replace(LOSS, began=90, ended=99), replace(LOSS, began=108), replace(LOSS, harm=Harm.REFUSAL)):
            self.assertIn("no fault explains", audit([START, *RERUN], [LOST, RERUN_ROW], excuse=excuse))
        overlap = ([START, END, *RERUN], [LOST, RERUN_ROW])
        self.assertIn("ran on beside", audit(*overlap, excuse=LOSS))
        self.assertEqual("", audit(*overlap, excuse=replace(LOSS, harm=Harm.SILENCE)))
