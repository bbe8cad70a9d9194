#!/usr/bin/env bash
# When srun, an allot-step or a whole node dies, the step is cleaned up everywhere.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'CONF'
TreeWidth=1
SlurmdTimeout=4
ReturnToService=1
KillWait=1
NodeName=n[1-3] CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

# A task that resists all but SIGKILL, and keeps its output pipe full.
cat >task <<'END'
#!/bin/sh
trap '' TERM HUP PIPE
echo $PPID >"step-$SLURMD_NODENAME"
echo $$ >"task-$SLURMD_NODENAME"
while :; do echo "$SLURMD_NODENAME"; sleep 0.1; done
END
chmod +x task

await_tasks() { eventually 3 sh -c 'cat task-n? | wc -l'; }

await_clean() {
  local node
  for node; do
    eventually dead life "$(<"task-$node")"
    rm "task-$node"
  done
}

echo 'srun is killed, outside a job.'
srun -N3 ./task >/dev/null &
await_tasks
kill -KILL $!
await_clean n1 n2 n3
eventually '' squeue -h

echo 'srun is killed inside a job, which goes on to use the same CPUs.'
# shellcheck disable=SC2016 # The job expands it.
job=$(submit -N3 --wrap 'srun ./task & echo $! >srun; wait; srun true')
await_tasks
eventually '' test -s srun
kill -KILL "$(<srun)"
await_clean n1 n2 n3
eventually COMPLETED recorded "$job" State

echo 'An allot-step is killed.'
srun -N3 ./task >/dev/null 2>err &
srun=$!
await_tasks
kill -KILL "$(<step-n2)"
await_clean n1 n2 n3
eventually dead life "$srun"
if wait "$srun"; then fail 'srun succeeded'; fi
grep -q n2 err
eventually idle sinfo -h -o %T

echo 'The node in the middle of the route dies.'
srun -N3 ./task >/dev/null 2>err &
srun=$!
await_tasks
crash agent-n2
kill -KILL "$(<step-n2)"
await_clean n1 n3
eventually dead life "$srun"
if wait "$srun"; then fail 'srun succeeded'; fi
grep -q n2 err
eventually n1,n3 sh -c 'sinfo -h -N -t idle -o %N | paste -sd,'

echo 'What was left on it is killed when it returns.'
revive
await_clean n2
eventually idle sinfo -h -o %T
