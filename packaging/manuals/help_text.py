"""What a command says under --help, taken apart.

With ALLOT_HELP_AS_ROWS set, a program prints its table of options a row a line, with a tab before each field.
"""

import os
import re
import subprocess
from dataclasses import dataclass, field


@dataclass
class Option:
    """One OptionSpec of src/base/options.h."""

    names: list[str]
    letter: str
    value: str  # Empty for a flag; in brackets if it may be left off.
    variables: list[str]
    help: str  # Empty if it is not supported.

    @property
    def needs_value(self) -> bool:
        return self.value != "" and not self.value.startswith("[")

    @property
    def spellings(self) -> list[str]:
        return ([f"-{self.letter}"] if self.letter else []) + [f"--{name}" for name in self.names]

    @property
    def main_spelling(self) -> str:
        return f"--{self.names[0]}" if self.names else f"-{self.letter}"

    @property
    def choices(self) -> list[str]:
        """The values, where the table lists them all."""
        listed = self.value.strip("[]")
        return listed.split("|") if re.fullmatch(r"([a-z0-9]+|[A-Z])(\|([a-z0-9]+|[A-Z]))+", listed) else []


@dataclass
class Command:
    name: str  # A program, or a first word of `allot`.
    summary: str
    usage: list[str] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    before: list[list[str]] = field(default_factory=list)  # The paragraphs above the options.
    after: list[list[str]] = field(default_factory=list)

    @property
    def supported(self) -> list[Option]:
        return [option for option in self.options if option.help]

    @property
    def first_words(self) -> list[str]:
        """Its own commands, such as scontrol's `hold`."""
        lines = [line.partition(f"{self.name} ")[2] for line in self.usage]
        for heading, *rest in self.before + self.after:
            if re.fullmatch(r"(Commands(, .*)?|Reports):", heading):
                lines += [line.strip() for line in rest]
        found = [re.match(r"[a-z][a-z_|]*(?= |$)", line) for line in lines]
        return sorted({word for match in found if match for word in match[0].split("|")})


def as_entry(line: str) -> tuple[str, str] | None:
    """The two columns of an indented line that explains a term."""
    match = re.fullmatch(r"  (\S.*?)  +(\S.*)", line)
    return (match[1], match[2]) if match else None


def ask(words: list[str], name: str, summary: str) -> Command:
    """Runs `words` with --help. Raises ValueError unless the answer begins with a usage line."""
    environment = {key: value for key, value in os.environ.items() if key == "PATH" or key.startswith("QEMU_")}
    answer = subprocess.run(
        [*words, "--help"],
        env=environment | {"ALLOT_HELP_AS_ROWS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if answer.returncode != 0 or not answer.stdout.startswith("Usage: "):
        raise ValueError(f"{' '.join(words)} --help gives no usage: {answer.stderr}{answer.stdout}")

    command = Command(name, summary)
    lines = answer.stdout.replace("Usage:", "      ", 1).splitlines()
    while lines and lines[0].startswith("       "):
        command.usage.append(lines.pop(0).strip())
    previous = ""
    for line in lines:
        paragraphs = command.after if command.options else command.before
        if line.startswith("\t"):
            names, letter, value, variables, help_line = line[1:].split("\t")
            command.options.append(Option(_split(names), letter, value, _split(variables), help_line))
        elif line and previous and paragraphs:
            paragraphs[-1].append(line)
        elif line:
            paragraphs.append([line])
        previous = line
    return command


def _split(alternatives: str) -> list[str]:
    return alternatives.split("|") if alternatives else []
