#!/usr/bin/env bash
# `allot up`, `env` and `down`, through crashes and awkward input.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

# Too long for a socket's address, and in need of quoting.
CLUSTER="$WORK/it's \$HOME/$(printf 'x%.0s' {1..120})"

# start_sleeper NAME: a job with a child in another session. Sets `job` and `sleeper`.
start_sleeper() {
  job=$(submit -w n1 --wrap "setsid sleep 600 & echo \$! >$1.tmp; mv $1.tmp $1; wait")
  eventually "$1" ls "$1"
  sleeper=$(cat "$1")
}

# Daemons and steps all have the folder among their arguments.
processes() { { grep -lszFf <(echo "$CLUSTER") /proc/[0-9]*/cmdline || true; } | wc -l; }
state_of() { recorded "$1" State | cut -d' ' -f1; }

refused 'no cluster' allot env --dir "$CLUSTER"
allot down --dir "$CLUSTER" 2>/dev/null
echo 'NodeName=n1 CPUs=many' >bad.conf
refused 'bad.conf:1' allot up --config bad.conf --dir "$CLUSTER"
echo 'NodeName=n[1-5000]' >huge.conf
refused 'limit of 512' allot up --config huge.conf --dir "$CLUSTER"

start_cluster 9>inherited <<'END'
SlurmctldHost=elsewhere
StateSaveLocation=/nonexistent/state
DefMemPerCPU=10
NodeName=n[1-2] CPUs=1 RealMemory=1000000
NodeName=later State=FUTURE
PartitionName=main Nodes=ALL Default=YES
END
expect 'n[1-2]' sinfo -h -t idle -o %N
(($(processes) >= 4)) || fail 'the daemons are not found'
expect "$CONFIG" printenv SLURM_CONF
[[ ! -e $CLUSTER/run/agent-later.pid ]] || fail 'a future node was started'
expect '' find "/proc/$(pid_of controller)/fd" -lname '*/inherited'
echo 'NodeName=other' >other.conf
refused 'is running with' allot up --config other.conf --dir "$CLUSTER"

echo 'Only what has died is restarted, and a pid file is never trusted.'
start_sleeper first
survivors=$(pid_of login; pid_of agent-n2)
crash controller agent-n1
echo $$ >"$CLUSTER/run/controller.pid"
sed -i "s/^[0-9]*/$$/" "$CLUSTER/run/controller.started"
revive
expect "$survivors" cat "$CLUSTER"/run/{login,agent-n2}.pid
expect RUNNING field "$job" %T
expect alive life "$sleeper"

echo 'A paused agent does not hold up a restart.'
kill -STOP "$(pid_of agent-n2)"
crash controller
revive 2>/dev/null
kill -CONT "$(pid_of agent-n2)"

echo 'A new node is started.'
echo 'NodeName=n3 RealMemory=100' >>"$CONFIG"
revive
sbatch -Q --wait -w n3 --wrap true

echo 'Another cluster takes the port.'
crash controller
mkdir -p "$WORK/rival/run"
cp "$CLUSTER/run/port" "$WORK/rival/run/port"
at_exit allot down --dir "$WORK/rival"
allot up --dir "$WORK/rival" >/dev/null
revive
refused differ cmp "$CLUSTER/run/port" "$WORK/rival/run/port"
expect RUNNING field "$job" %T

echo 'Down ends every job and process, and keeps the history.'
waiting=$(submit -w n1 --wrap 'touch started')
allot down --dir "$CLUSTER"
expect dead life "$sleeper"
expect 0 processes
revive
expect '' squeue -h
expect CANCELLED state_of "$job"
expect CANCELLED state_of "$waiting"

echo 'So it does when every daemon has died.'
start_sleeper second
waiting=$(submit -w n1 --wrap 'touch started')
crash controller login agent-n{1,2,3}
allot down --dir "$CLUSTER"
expect dead life "$sleeper"
expect 0 processes
revive
expect '' squeue -h
[[ ! -e started ]] || fail 'a waiting job ran'

echo 'And when the controller cannot come back.'
start_sleeper third
crash controller agent-n1
mv "$CONFIG" saved.conf
allot down --dir "$CLUSTER" 2>/dev/null
expect dead life "$sleeper"
expect 0 processes
mv saved.conf "$CONFIG"

echo 'A daemon that exits is reported in its own words, and nothing is left running.'
chmod 644 "$CLUSTER/tls/compute/n2/key.pem"
refused 'must be 0600' allot up --dir "$CLUSTER"
expect 0 processes
