"""A thousand users, who exist only for this process and its children, and their accounts and limits."""

import ctypes
import functools
import os
import pwd
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .setup import Skipped

USERS = 1000
FIRST_UID = 200_000
USERS_IN_GROUP = 20
GROUPS_IN_FACULTY = 10
IS_ROOT = os.geteuid() == 0  # Before any user namespace says so.

# Each job is tested against all of these. They leave room for 2,000,000 small jobs to run.
LIMITS = {
    "qos": "MaxWallDurationPerJob=10080:MaxTRESPerJob=node=64:MaxTRESPerUser=cpu=32000,gres/gpu=2000",
    "faculty": "GrpTRES=cpu=2000000",
    "group": "GrpJobs=100000:GrpTRES=cpu=400000,gres/gpu=10000",
    "user": "MaxJobs=8000:MaxSubmitJobs=50000",
}

CLONE_NEWNS = 0x20000
CLONE_NEWUSER = 0x10000000
MS_BIND = 0x1000
MS_REC = 0x4000
MS_PRIVATE = 0x40000

GROUPS = [f"benchgroup{number}" for number in range(USERS // USERS_IN_GROUP)]


def name_of(user: int) -> str:
    return f"benchuser{user}"


def gid_of(user: int) -> int:
    return FIRST_UID + user // USERS_IN_GROUP


def call_libc(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        cause = os.strerror(ctypes.get_errno())
        raise Skipped(f"its users need a private mount namespace, and {function} failed: {cause}")


def enter_private_namespace() -> None:
    uid, gid = os.geteuid(), os.getegid()
    call_libc("unshare", CLONE_NEWNS if IS_ROOT else CLONE_NEWNS | CLONE_NEWUSER)
    if not IS_ROOT:
        for name, text in (("setgroups", "deny"), ("uid_map", f"0 {uid} 1"), ("gid_map", f"0 {gid} 1")):
            Path("/proc/self", name).write_text(text)
    call_libc("mount", None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)


@functools.cache
def provide() -> None:
    """Covers /etc/passwd and /etc/group with longer copies, in a mount namespace of our own."""
    enter_private_namespace()
    additions = {
        "/etc/passwd": [f"{name_of(user)}:x:{FIRST_UID + user}:{gid_of(user)}::/home/{name_of(user)}:/bin/sh\n"
                        for user in range(USERS)],
        "/etc/group": [f"{name}:x:{FIRST_UID + number}:\n" for number, name in enumerate(GROUPS)],
    }
    for path, lines in additions.items():
        with tempfile.NamedTemporaryFile("w") as copy:
            copy.write(Path(path).read_text().rstrip("\n") + "\n" + "".join(lines))
            copy.flush()
            os.chmod(copy.name, 0o644)
            call_libc("mount", os.fsencode(copy.name), path.encode(), None, ctypes.c_ulong(MS_BIND), None)
    try:
        is_ours = all(pwd.getpwuid(FIRST_UID + user).pw_name == name_of(user) for user in range(USERS))
    except KeyError as error:
        raise Skipped("the name service does not read our /etc/passwd; nscd may be answering") from error
    if not is_ours:
        raise Skipped(f"this machine has users of its own among the {USERS} uids from {FIRST_UID}")


def registry() -> str:
    """For `sacctmgr load`: faculties, groups and users, with unequal shares."""
    lines = [f"QOS - 'research':Priority=10:{LIMITS['qos']}", "Cluster - 'bench':Fairshare=1:QOS='normal'"]
    for number, group in enumerate(GROUPS):
        faculty = f"faculty{number // GROUPS_IN_FACULTY}"
        if number % GROUPS_IN_FACULTY == 0:
            lines += ["Parent - 'root'",
                      f"Account - '{faculty}':Fairshare={10 + number}:QOS='research':{LIMITS['faculty']}"]
        lines += [f"Parent - '{faculty}'",
                  f"Account - '{group}':Fairshare={1 + number % 7}:{LIMITS['group']}",
                  f"Parent - '{group}'"]
        lines += [f"User - '{name_of(user)}':DefaultAccount='{group}':Fairshare={1 + user % 3}:{LIMITS['user']}"
                  for user in range(number * USERS_IN_GROUP, (number + 1) * USERS_IN_GROUP)]
    return "\n".join(lines) + "\n"


@contextmanager
def acting_as(user: int) -> Iterator[None]:
    """Commands started meanwhile are that user's, with no helper program to time. Only root can change user."""
    if not IS_ROOT:
        yield
        return
    gids = os.getresgid()
    try:
        os.setresgid(gid_of(user), gid_of(user), 0)
        os.setresuid(FIRST_UID + user, FIRST_UID + user, 0)
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(*gids)
