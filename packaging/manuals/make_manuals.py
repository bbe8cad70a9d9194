#!/usr/bin/env python3
"""Writes manual pages and shell completion from what the built programs say of themselves.

Each program gets OUT/PROGRAM/{man,bash,zsh}. `allot` has a page for each of its commands, and OUT/slurm has the
same under Slurm's names.
"""

import argparse
import gzip
import os
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import manual_page
import shell_completion
from help_text import Command, as_entry, ask

# For the NAME line. A program that is not here is summed up by the first line of its description.
SUMMARIES = {
    "allot": "run jobs on a cluster, and manage it",
    "allot-agent": "relay a machine's commands to the controller, and run its jobs",
    "allot-controller": "keep a cluster's state, and schedule its jobs",
    "allot-emulate": "stand in for the agents of many nodes",
    "allot-store": "back up and restore a cluster's store",
}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode(), mtime=0) if path.suffix == ".gz" else text.encode())


def link(path: Path, target: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


class Manuals:
    def __init__(self, settings: argparse.Namespace) -> None:
        self.settings = settings
        self.out: Path = settings.out
        date = time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time())))
        self.footer = (time.strftime("%Y-%m-%d", date), f"Allot {settings.release}")

    def start(self, program: str) -> list[str]:
        return [*filter(None, self.settings.emulator.split(";")), str(self.settings.bin / program)]

    def program(self, name: str) -> Command:
        command = ask(self.start(name), name, SUMMARIES.get(name, ""))
        if not command.summary:
            line = command.before[0][0].split(". ")[0].rstrip(".") if command.before else "a part of Allot"
            command.summary = line[0].lower() + line[1:]
        return command

    def verb(self, name: str, summary: str, programs: list[Command]) -> Command:
        # If `allot` hands it to another program, that one answers, because an emulator does not follow an exec.
        for program in programs:
            if any(line.startswith(f"allot {name} ") for line in program.usage):
                return replace(program, name=name, summary=summary)
        return ask([*self.start("allot"), name], name, summary)

    def write_page(self, owner: str, command: Command, title: str, section: int, see_also: list[str]) -> None:
        page = manual_page.render(command, title, section, self.footer, see_also)
        write(self.out / owner / f"man/man{section}/{title}.{section}.gz", page)

    def write_completion(self, program: Command, verbs: list[Command]) -> None:
        write(self.out / program.name / "bash" / program.name, shell_completion.for_bash(program, verbs))
        write(self.out / program.name / "zsh" / f"_{program.name}", shell_completion.for_zsh(program, verbs))

    def write_all(self) -> None:
        allot = self.program("allot")
        programs = [self.program(name) for name in self.settings.programs if name != "allot"]
        listed = [entry for lines in allot.before for line in lines if (entry := as_entry(line))]
        verbs = [self.verb(name, summary, programs) for name, summary in listed if name != "help"]
        titles = [f"allot-{verb.name}" for verb in verbs]
        daemons = [program for program in programs if program.name not in titles]

        others = [f"{title}(1)" for title in titles] + [f"{daemon.name}(8)" for daemon in daemons]
        self.write_page("allot", allot, "allot", 1, sorted(others))
        self.write_completion(allot, verbs)
        for verb, title in zip(verbs, titles):
            self.write_page("allot", verb, title, 1, ["allot(1)"])
        for daemon in daemons:
            self.write_page(daemon.name, daemon, daemon.name, 8, ["allot(1)"])
            self.write_completion(daemon, [])
        for name in self.settings.slurm:
            link(self.out / f"slurm/man/man1/{name}.1.gz", f"allot-{name}.1.gz")
            link(self.out / "slurm/bash" / name, "allot")
        write(self.out / "slurm/zsh/_allot_slurm", f'#compdef {" ".join(self.settings.slurm)}\n\n_allot "$@"\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="where the programs are")
    parser.add_argument("--out", type=Path, required=True, help="a folder to replace")
    parser.add_argument("--release", required=True)
    parser.add_argument("--emulator", default="", help="what runs a foreign program, as a CMake list")
    parser.add_argument("--programs", nargs="+", required=True)
    parser.add_argument("--slurm", nargs="+", required=True, help="the commands that run under their own names")
    settings = parser.parse_args()
    shutil.rmtree(settings.out, ignore_errors=True)
    try:
        Manuals(settings).write_all()
    except ValueError as error:
        sys.exit(f"no manual can be made: {error}")


if __name__ == "__main__":
    main()
