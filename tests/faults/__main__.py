"""Inject real faults into a cluster of network namespaces under load, and check that no job is lost or repeated.

It needs root. The exit status is 1 if a promise was broken, and 77 if this machine cannot do the run.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from . import campaign, database, sandbox
from .kinds import ON_EITHER_STORE, ON_POSTGRESQL
from .waiting import Failure

SKIPPED = 77
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def parse_arguments() -> tuple[argparse.Namespace, campaign.Plan]:
    parser = argparse.ArgumentParser(prog="scripts/real-faults", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--store", choices=["postgresql", "sqlite"], default="postgresql", help="where the state is (postgresql)")
    add("--controllers", type=int, choices=[2, 3], help="on PostgreSQL (2); SQLite has one")
    add("--faults", type=int, default=100, metavar="N", help="how many; 0 is one of each kind (100)")
    add("--only", metavar="KIND,...", help="some of " + ", ".join(ON_POSTGRESQL))
    add("--seed", type=int, default=1, help="chooses the faults, their targets and lengths, and the jobs (1)")
    add("--hold", type=float, default=6, metavar="SECONDS", help="the longest that a fault is held by choice (6)")
    add("--rate", type=float, default=4, help="submissions a second (4)")
    add("--programs", type=Path, default=Path(__file__).parents[2] / "build/bin", metavar="DIR", help="(build/bin)")
    add("--keep", action="store_true", help="keep the logs even if the run passes")
    add("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    is_sqlite = arguments.store == "sqlite"
    known = list(ON_EITHER_STORE if is_sqlite else ON_POSTGRESQL)
    kinds = arguments.only.split(",") if arguments.only else known
    if unknown := [kind for kind in kinds if kind not in known]:
        parser.error(f"{arguments.store} has no fault called {', '.join(unknown)}")
    if is_sqlite and arguments.controllers:
        parser.error("SQLite has one controller")
    if arguments.faults < 0 or not 0 <= arguments.hold <= 60 or not 0 < arguments.rate <= 100:
        parser.error("--faults must be at least 0, --hold from 0 to 60, and --rate above 0 and at most 100")
    if not (arguments.programs / "allot-controller").exists():
        parser.error(f"{arguments.programs} has no allot-controller; run scripts/build")
    return arguments, campaign.Plan(
        arguments.seed, arguments.faults or len(kinds), kinds, arguments.hold, arguments.rate,
        controllers=1 if is_sqlite else arguments.controllers or 2,
        postgresql=None if is_sqlite else database.find_programs())


def run_inside(plan: campaign.Plan, programs: Path, folder: Path) -> int:
    if not sandbox.is_inside():
        sys.exit("--inside is only for new namespaces")
    os.environ.clear()
    os.environ.update(PATH=f"{sandbox.PROGRAMS}:{SYSTEM_PATH}", LC_ALL="C.UTF-8")
    os.umask(0o022)
    try:
        sandbox.furnish(programs.resolve())
        os.chdir(folder)
        campaign.run(plan, folder)
    except (Failure, subprocess.TimeoutExpired) as failure:
        print(f"FAIL with seed {plan.seed}: {failure}")
        return 1
    return 0


def main() -> int:
    arguments, plan = parse_arguments()
    if arguments.inside:
        return run_inside(plan, arguments.programs, arguments.inside)

    os.environ["PATH"] = SYSTEM_PATH
    lacks_postgresql = arguments.store == "postgresql" and not plan.postgresql
    if obstacle := "it needs PostgreSQL in /usr/lib/postgresql" if lacks_postgresql else sandbox.obstacle():
        print(f"skipped: {obstacle}")
        return SKIPPED
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="allot-faults."))
    folder.chmod(0o755)
    try:
        status = sandbox.run_inside([sys.executable, "-u", "-m", __package__, *sys.argv[1:], f"--inside={folder}"])
    except KeyboardInterrupt:
        print("\ninterrupted")
        status = 1
    if status != 0 or arguments.keep:
        print(f"Its files are in {folder}.")
    else:
        shutil.rmtree(folder)
    return status


sys.exit(main())
