#!/usr/bin/env bash
# A node whose clock is wrong says so and gets no work, runs what it has, and recovers unaided.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
faketime=$(compgen -G '/usr/lib/*/faketime/libfaketimeMT.so.1' | head -n 1) || skip 'it needs libfaketime'

start_cluster <<'CONF'
SlurmdTimeout=8
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES
CONF

set_clock() { echo "$1" >clock.new && mv clock.new clock; }

# The agent and its steps get a wall clock that the test sets.
set_clock +0
crash agent-n1
LD_PRELOAD=$faketime FAKETIME_TIMESTAMP_FILE=$PWD/clock FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 revive
job=$(submit --wrap 'until [ -e go ]; do sleep 0.05; done; srun echo ran')
eventually RUNNING field "$job" %T

set_clock +10m
eventually draining sinfo -h -o %T
reason=$(sinfo -h -o %E)
[[ $reason == *"the clocks differ: this machine's is 600 s ahead of the controller's"* ]] || fail "the reason is '$reason'"
grep -q 'the clocks differ.* 600 s ahead' "$CLUSTER/log/agent-n1.log"

echo "Grants and ends go by the controller's clock."
touch go
eventually COMPLETED recorded "$job" State
expect ran cat "slurm-$job.out"
for ended in $(SLURM_TIME_FORMAT=%s sacct -nP -j "$job" -o End); do ((ended <= EPOCHSECONDS + 1)); done

set_clock -10m
eventually '' sh -c 'sinfo -h -o %E | grep -q "600 s behind"'
job=$(submit --wrap true)
expect PENDING field "$job" %T

set_clock +0
eventually COMPLETED recorded "$job" State
eventually 'idle none' sinfo -h -o '%T %E'
