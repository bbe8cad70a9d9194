#!/bin/bash
# A process that outlives SIGKILL drains its node for just as long as it lives.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/cgroups/lib.sh
source "$SOURCE_DIR/tests/system/cgroups/lib.sh"
[[ -d /sys/fs/cgroup/freezer ]] || skip "only cgroup v1's freezer keeps a process from dying"

start_confined_cluster ConstrainCores=no <<<'UnkillableStepTimeout=1
NodeName=n1 CPUs=2 RealMemory=500
PartitionName=main Nodes=ALL Default=YES'

thaw() { [[ ! -d ${freezer-} ]] || echo THAWED >"$freezer/freezer.state"; }
at_exit thaw
node() { sinfo -h -o "$1"; }
is_blamed() { [[ $(node %E) == *"pid $pid of job $job"* ]]; }

# Freezes the job's cgroup, which allot-step does not thaw as it would its own, and cancels the job.
get_stuck() {
  rm -f pid
  # shellcheck disable=SC2016 # The job expands it.
  job=$(submit --wrap 'echo $$ >pid; exec sleep 600')
  eventually 1 grep -c . pid
  pid=$(<pid)
  freezer=$(dirname "$(cgroup_of "$pid" freezer)")
  echo FROZEN >"$freezer/freezer.state"
  eventually FROZEN cat "$freezer/freezer.state"
  scancel "$job"
  eventually '' is_blamed
  [[ $(node %T) == drain* ]] || fail "the node is $(node %T)"
}

get_stuck
waiting=$(submit --wrap true)
crash agent-n1
revive
eventually '' is_blamed
expect PENDING field "$waiting" %T
thaw
eventually COMPLETED recorded "$waiting" State
eventually 'idle none' node '%T %E'
expect dead life "$pid"
expect absent presence "$freezer"

echo "An administrator's drain stays."
get_stuck
scontrol update NodeName=n1 State=DRAIN Reason=repairs
thaw
eventually absent presence "$freezer"
eventually '' squeue -h
eventually 'drained repairs' node '%T %E'
crash agent-n1
revive
expect 'drained repairs' node '%T %E'
scontrol update NodeName=n1 State=RESUME
sbatch --wait -Q --wrap true
