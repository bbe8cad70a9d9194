# shellcheck shell=bash
# For system tests. One starts like this, and stops at the first command that fails:
#
#   # shellcheck source=tests/system/lib.sh
#   source "$(dirname "$0")/lib.sh"
#   start_cluster <<<'NodeName=n1 CPUs=2
#   PartitionName=main Nodes=ALL Default=YES'
#   job=$(submit --wrap true)
#   eventually COMPLETED recorded "$job" State
#
# It runs in a new folder that every user can write. Clusters are stopped at exit, and the files are
# removed unless the test failed. ALLOT_BUILD names the build folder, by default `build`.

set -Eeuo pipefail

SOURCE_DIR=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
ALLOT_BUILD=$(realpath "${ALLOT_BUILD:-$SOURCE_DIR/build}")
WORK=$(mktemp -d /tmp/allot-test.XXXXXX)
CLUSTER=$WORK/cluster
CONFIG=$WORK/etc/slurm.conf # Companions such as gres.conf go beside it.
export U1=daemon U2=bin     # Unprivileged users that every Debian machine has.
export PATH=$ALLOT_BUILD/bin:$PATH LC_ALL=C.UTF-8 TZ=UTC
export ALLOT_SOCKET=$CLUSTER/run/allot.sock # Never a real cluster's, even before start_cluster.
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SINFO_@}" "${!SACCT_@}" "${!SCANCEL_@}" "${!SCONTROL_@}"

umask 022
chmod 755 "$WORK"
mkdir "$WORK/etc"
mkdir -m 1777 "$WORK/jobs"
cd "$WORK/jobs"

fail() {
  local depth=$((${#BASH_LINENO[@]} - 2))
  echo "FAIL at $(basename "$0"):${BASH_LINENO[depth]}: $*" >&2
  exit 1
}

skip() {
  echo "skipped: $*"
  exit 77
}

need_root() { ((EUID == 0)) || skip 'it needs root, to act as other users or make namespaces'; }

# at_exit COMMAND...: run at the end, the latest first.
exit_commands=()
at_exit() { exit_commands=("${*@Q}" "${exit_commands[@]}"); }

clean_up() {
  local status=$? command
  trap - ERR
  set +e
  ((status == 0 || status == 77)) || tail -n 15 "$CLUSTER"/log/*.log "$WORK"/*.log >&2 2>/dev/null
  for command in "${exit_commands[@]}"; do eval "$command" || ((status != 0)) || status=1; done
  if ((status == 0 || status == 77)); then rm -rf "$WORK"; else echo "its files are in $WORK" >&2; fi
  exit "$status"
}
trap clean_up EXIT
trap 'exit 1' INT TERM
trap '((BASH_SUBSHELL > 0)) || echo "FAIL at $(basename "$0"):$LINENO: $BASH_COMMAND" >&2' ERR

# store_setting: the line of allot.conf that a test needs under tests/with-postgres, if it writes that file anew.
store_setting() { [[ -z ${ALLOT_TEST_DATABASE:-} ]] || echo "StateStore=$ALLOT_TEST_DATABASE"; }

# start_cluster: slurm.conf comes on standard input. Afterwards any user can run the commands.
start_cluster() {
  cat >"$CONFIG"
  [[ -z ${ALLOT_TEST_DATABASE:-} ]] || store_setting >>"$WORK/etc/allot.conf"
  at_exit allot down --dir "$CLUSTER"
  allot up --config "$CONFIG" --dir "$CLUSTER" >/dev/null
  eval "$(allot env --dir "$CLUSTER")"
}

# start_old_cluster NAME: start on the state and slurm.conf in tests/data/NAME.
start_old_cluster() {
  local old=$SOURCE_DIR/tests/data/$1
  install -d "$CLUSTER"
  install -d -m 700 "$CLUSTER/state"
  install -m 600 "$old"/*.db "$CLUSTER/state"
  if [[ -n ${ALLOT_TEST_DATABASE:-} ]]; then
    cp "$old/slurm.conf" "$CONFIG"
    store_setting >"$WORK/etc/allot.conf"
    allot restore --config "$CONFIG" "$CLUSTER/state" >/dev/null
    rm "$WORK/etc/allot.conf"
  fi
  start_cluster <"$old/slurm.conf"
}

# revive: restart the daemons that have died.
revive() { allot up --dir "$CLUSTER" >/dev/null; }

# pid_of DAEMON: controller, login or agent-NODE.
pid_of() { cat "$CLUSTER/run/$1.pid"; }

# life PID: print alive or dead. A zombie is dead.
life() { if grep -qs '^State:.[^ZX]' "/proc/$1/status"; then echo alive; else echo dead; fi; }

# crash DAEMON...: SIGKILL, and wait until it has taken effect.
crash() {
  local daemon
  for daemon; do
    kill -KILL "$(pid_of "$daemon")"
    eventually dead life "$(pid_of "$daemon")"
  done
}

# as USER COMMAND...
as() {
  local user=$1
  shift
  USER=$user LOGNAME=$user setpriv --reuid="$user" --regid="$(id -g "$user")" --init-groups "$@"
}

# expect OUTPUT COMMAND...: it succeeds and prints exactly that.
expect() {
  local expected=$1 got
  shift
  got=$("$@") || fail "$* exited with $?"
  [[ $got == "$expected" ]] || fail "$* printed '$got', not '$expected'"
}

# eventually OUTPUT COMMAND...: it comes to succeed and print that, within PATIENCE seconds.
eventually() {
  local expected=$1 deadline=$((SECONDS + ${PATIENCE:-60})) got
  shift
  until got=$("$@" 2>/dev/null) && [[ $got == "$expected" ]]; do
    ((SECONDS < deadline)) || fail "$* still prints '$("$@" 2>&1)', not '$expected'"
    sleep 0.05
  done
}

# refused TEXT COMMAND...: it fails, and says TEXT among other things.
refused() {
  local text=$1 got
  shift
  if got=$("$@" 2>&1); then fail "$* succeeded"; fi
  [[ $got == *"$text"* ]] || fail "$* said '$got', without '$text'"
}

# submit SBATCH_ARGUMENT...: print the new job's id.
submit() { sbatch --parsable "$@"; }

# field JOB CODE: one squeue column, such as %T.
field() { squeue -h -t all -j "$1" -o "$2"; }

# recorded JOB COLUMNS: sacct's columns for the job itself, separated by `|`.
recorded() { sacct -nPX -j "$1" -o "$2"; }

# install_to PREFIX
install_to() { cmake --install "$ALLOT_BUILD" --prefix "$1" >/dev/null; }
