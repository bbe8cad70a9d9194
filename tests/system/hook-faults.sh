#!/usr/bin/env bash
# Prologs and epilogs that fail, hang or are interrupted.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

# Each hook notes its runs in JOB.runs, and then obeys the file HOOK.NODE if there is one.
for hook in prolog epilog controller-prolog; do
  cat >"$WORK/etc/$hook" <<SCRIPT
#!/bin/sh
cd $PWD
await() { echo \$\$ >\$1.pid; until [ -e \$1.go ]; do sleep 0.05; done; }
echo $hook >>\$SLURM_JOB_ID.runs
[ ! -e $hook.\$SLURMD_NODENAME ] || . ./$hook.\$SLURMD_NODENAME
SCRIPT
  chmod +x "$WORK/etc/$hook"
done
start_cluster <<CONF
Prolog=$WORK/etc/prolog
Epilog=$WORK/etc/epilog
PrologSlurmctld=$WORK/etc/controller-prolog
NodeName=n[1-2] CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF
node() { sinfo -h -n "$1" -o '%T|%E'; }
runs() { paste -s "$1.runs" -d ' '; }
mend() {
  rm -f ./*log.n? controller-prolog.
  scontrol update NodeName="$1" State=RESUME
}

echo 'echo no scratch >&2; exit 7' >prolog.n2
job=$(submit -N2 --wrap 'touch ran')
eventually "drained|Prolog error: $WORK/etc/prolog exited with status 7: no scratch" node n2
eventually 'PENDING|0' field "$job" '%T|%Q'
eventually 'idle|none' node n1
expect 2 grep -c epilog "$job.runs"
[[ ! -e ran ]]
mend n2
scontrol release "$job"
eventually COMPLETED recorded "$job" State

echo 'exit 1' >prolog.n1
refused rolog srun -w n1 touch ran-alone
[[ ! -e ran-alone ]]
eventually drained sinfo -h -n n1 -o %T
mend n1

echo 'exit 4' >epilog.n1
job=$(submit -w n1 --wrap true)
eventually "drained|Epilog error: $WORK/etc/epilog exited with status 4" node n1
eventually COMPLETED recorded "$job" State
mend n1

echo 'exit 1' >controller-prolog.
job=$(submit --wrap true)
eventually '' grep -q 'controller-prolog exited with status 1' "$CLUSTER/log/controller.log"
eventually PENDING field "$job" %T
expect 'idle|none' node n1,n2
scancel "$job"
rm controller-prolog.

# Cancelling kills the prolog, and is no fault of the node's. Cancelling again does not touch the epilog.
echo 'await cancelled' >prolog.n1
echo 'await patient; touch finished' >epilog.n1
job=$(submit -w n1 --wrap true)
eventually '' test -s cancelled.pid
scancel "$job"
eventually '' test -s patient.pid
expect dead life "$(<cancelled.pid)"
scancel -Q -s KILL "$job" 2>/dev/null || true
crash controller
revive
eventually COMPLETING field "$job" %T
touch patient.go
eventually 'idle|none' node n1
[[ -e finished ]]
rm epilog.n1

# A prolog outlives the daemons, and is not run again.
echo 'await outliving' >prolog.n1
job=$(submit -w n1 --wrap true)
eventually '' test -s outliving.pid
crash agent-n1 controller
revive
crash agent-n1
touch outliving.go
eventually dead life "$(<outliving.pid)"
revive
eventually COMPLETED recorded "$job" State
eventually 'controller-prolog prolog epilog' runs "$job"

# It does not outlive its allot-step, and a node that is owed an epilog is drained.
# shellcheck disable=SC2016 # The prolog expands it.
echo 'ps -o args= -p $PPID >step; await orphaned' >prolog.n1
job=$(submit -w n1 --no-requeue --wrap true)
eventually '' test -s orphaned.pid
kill -KILL "$(pgrep -o -f "$(<step)")"
eventually dead life "$(<orphaned.pid)"
eventually 'drained|Epilog error: the allot-step that was to see it through has died' node n1
mend n1

echo PrologEpilogTimeout=1 >>"$CONFIG"
scontrol reconfigure
echo 'await late' | tee prolog.n1 >epilog.n2
submit -w n1 --wrap true >/dev/null
submit -w n2 --wrap true >/dev/null
eventually "drained|Prolog error: $WORK/etc/prolog timed out after 1 s" node n1
eventually "drained|Epilog error: $WORK/etc/epilog timed out after 1 s" node n2
expect dead life "$(<late.pid)"
