#!/usr/bin/env bash
# Three controllers on PostgreSQL: the leader is killed, then paused, then asked to give way.
# shellcheck disable=SC2016 # The jobs expand their own variables.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"

start_postgres
echo "StateStore=$database_uri" >"$WORK/etc/allot.conf"
start_cluster <<'END'
SlurmctldHost=one
SlurmctldHost=two
SlurmctldHost=three
SelectTypeParameters=CR_CPU
NodeName=n[1-2] CPUs=2
PartitionName=main Nodes=ALL Default=YES
END

leader() { postgres_sql primary 'SELECT leader FROM allot.clusters'; }
controllers_up() { scontrol ping | grep -c ' is UP' || true; }
# gated NAME STATUS: a job that notes its start, and ends with that status once the file NAME.go is there.
gated() { submit --wrap "echo \$SLURM_JOB_ID >>starts; until [ -e $1.go ]; do sleep 0.05; done; exit $2"; }

expect one leader
expect "$(pid_of controller-one)" pid_of controller
eventually 3 controllers_up

# Killed. One job ends while nobody leads, and one after. A step goes on too.
early=$(gated early 7)
late=$(gated late 9)
srun sh -c 'touch step.began; until [ -e late.go ]; do sleep 0.05; done; echo from the step; exit 5' >step.out 2>step.err &
step=$!
eventually step.began ls step.began
waiting=$(submit -N2 --exclusive --wrap 'echo $SLURM_JOB_ID >>starts')
held=$(submit --hold --array=1-50 --wrap true)
eventually 2 grep -c . starts
sed -i 's/^PartitionName=main .*/&\nPartitionName=added Nodes=n1/' "$CONFIG"
scontrol reconfigure
crash controller
touch early.go
expect hello srun echo hello
[[ $(leader) != one ]] || fail 'the dead one leads'
expect added sinfo -h -p added -o %R
expect 50 eval "squeue -h -r -j $held | wc -l"
expect PENDING field "$waiting" %T
eventually 'FAILED|7:0' recorded "$early" State,ExitCode
touch late.go
eventually 'FAILED|9:0' recorded "$late" State,ExitCode
status=0 && wait "$step" || status=$?
expect '5 from the step' echo "$status" "$(cat step.out)"
eventually COMPLETED recorded "$waiting" State
eventually 2 controllers_up
refused 'one is down' scontrol takeover 0

# The first comes back as a standby.
before=$(leader)
revive
eventually 3 controllers_up
expect "$before" leader

# Paused, with its connections open. When it wakes it stands by, and has started nothing again.
running=$(gated running 3)
eventually RUNNING field "$running" %T
paused=$(pid_of "controller-$before")
at_exit kill -CONT "$paused"
kill -STOP "$paused"
during=$(gated during 0)
[[ $(leader) != "$before" ]] || fail 'the paused one leads'
touch running.go during.go
eventually 'FAILED|3:0' recorded "$running" State,ExitCode
eventually COMPLETED recorded "$during" State
kill -CONT "$paused"
eventually 3 controllers_up

for index in 2 0 1; do
  scontrol takeover "$index"
  expect "$(cut -d ' ' -f $((index + 1)) <<<'one two three')" leader
  expect ok srun echo ok
done
refused 'no controller 3' scontrol takeover 3
((EUID != 0)) || refused 'denied' as "$U1" scontrol takeover 0

expect "$(printf '%s\n' "$early" "$late" "$waiting" "$running" "$during")" sort -n starts
