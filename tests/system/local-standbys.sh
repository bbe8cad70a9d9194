#!/usr/bin/env bash
# `allot up` and `down` with several controllers, and `scontrol ping` and `takeover`.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"

leader() { scontrol ping | sed -n 's/^Leader: //p'; }
states() { scontrol ping | awk '/^Slurmctld/ { print $NF }' | xargs; }
config_tail() { scontrol show config | tail -n 4; }
processes() { { grep -lszFf <(echo "$CLUSTER") /proc/[0-9]*/cmdline || true; } | wc -l; }

site='SlurmctldHost=a
SlurmctldHost=b
SlurmctldHost=c
NodeName=n1 CPUs=2 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES'
start_postgres

echo 'Without its database the cluster does not start, and nothing is left running.'
echo "$site" >"$CONFIG"
echo "StateStore=postgresql:///allot?host=$WORK/absent" >"$WORK/etc/allot.conf"
at_exit allot down --dir "$CLUSTER"
refused "$WORK/absent" timeout 60 allot up --config "$CONFIG" --dir "$CLUSTER"
expect 0 processes

echo 'The first leads, and the others stand by.'
echo "StateStore=$database_uri" >"$WORK/etc/allot.conf"
start_cluster <<<"$site"
all_up='Slurmctld(primary) at a is UP
Slurmctld(backup1) at b is UP
Slurmctld(backup2) at c is UP
Leader: a'
expect "$all_up" scontrol ping
expect "$all_up" config_tail
expect "$(pid_of controller)" pid_of controller-a
if scontrol show config | grep postgres; then fail 'the URI is shown'; fi
job=$(submit --wrap 'sleep 600')
eventually RUNNING field "$job" %T

echo 'The lead is handed on, and back.'
expect '' scontrol takeover
expect b leader
scontrol takeover 1
scontrol takeover 2
expect c leader
scontrol takeover 0
expect a leader
refused 'no controller 3' scontrol takeover 3
refused 'not the index' scontrol takeover b
if ((EUID == 0)); then refused 'denied' as "$U1" scontrol takeover; fi

echo 'Only what has died is restarted.'
survivors=$(pid_of controller-a; pid_of controller-c; pid_of agent-n1)
crash controller-b
eventually 'UP DOWN UP' states
refused 'b is down' scontrol takeover
revive
expect 'UP UP UP' states
expect "$survivors" cat "$CLUSTER"/run/{controller-a,controller-c,agent-n1}.pid
crash controller
revive
expect 'UP UP UP' states
[[ $(leader) != a ]] || fail 'the first controller took the lead back'
expect "$(pid_of controller)" pid_of controller-a

echo 'A change of controllers restarts the daemons, and not the jobs.'
sed -i '/Host=b/d' "$CONFIG"
revive
expect $'Slurmctld(primary) at a is UP\nSlurmctld(backup) at c is UP\nLeader: a' scontrol ping
[[ ! -e $CLUSTER/run/controller-b.pid ]] || fail 'b is still there'
expect RUNNING field "$job" %T

echo 'Down works through a backup.'
scontrol takeover
crash controller
allot down --dir "$CLUSTER"
expect 0 processes
expect '' find "$CLUSTER/run" -name '*.pid'
revive
expect a leader
expect '' squeue -h
allot down --dir "$CLUSTER"

echo 'The emulator knows only the first, which is therefore given the lead.'
CLUSTER=$WORK/emulated
echo 'ClusterName=emulated' >>"$CONFIG"
at_exit allot down --dir "$CLUSTER"
allot up --emulate --config "$CONFIG" --dir "$CLUSTER" >/dev/null
eval "$(allot env --dir "$CLUSTER")"
crash controller
revive
expect a leader
sbatch -Q --wait --wrap true
