#!/usr/bin/env bash
# Whichever daemon dies under a running step, its input and output arrive whole, once and in order.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

# The route runs from the login agent through n1 and n2 to n3.
start_cluster <<'CONF'
TreeWidth=1
NodeName=n[1-3] CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

# Numbered lines, without end until there is a file `stop`.
feed() {
  local next=1
  until [[ -e stop || ! -e $WORK ]]; do
    seq "$next" $((next + 499))
    next=$((next + 500))
    sleep 0.02
  done
  echo $((next - 1)) >count
}

# flows: waits until every task has echoed more.
flows() {
  local rank before
  before=$(stat -c %s out)
  for rank in 0 1 2; do eventually '' sh -c "tail -c +$((before + 1)) out | grep -q '^$rank: '"; done
}

touch out
feed | srun -Q -l -N3 sh -c 'echo $$ >>pids; cat; exit 5' >>out 2>err &
srun=$!
flows
for daemons in login agent-n2 agent-n3 'controller login agent-n1 agent-n2 agent-n3'; do
  echo "Killing $daemons."
  # shellcheck disable=SC2086 # A list.
  crash $daemons
  revive
  flows
done

echo 'Tasks end while no agent can say so.'
crash agent-n2
touch stop
eventually '' test -s count
revive
status=0
wait "$srun" || status=$?
expect 5 echo "$status"
for rank in 0 1 2; do sed -n "s/^$rank: //p" out | cmp - <(seq "$(<count)"); done
expect 3 grep -c . pids
eventually 'FAILED|5:0' sacct -nP -j 1.0 -o State,ExitCode

echo 'An agent stops as a step is launched, and what it had taken in is lost.'
kill -STOP "$(pid_of agent-n2)"
srun -Q -N3 sh -c 'printenv SLURMD_NODENAME | tee -a runs' >out &
srun=$!
eventually n1 cat out
crash agent-n2
revive
wait "$srun"
expect $'n1\nn2\nn3' sort out
expect $'n1\nn2\nn3' sort runs
