#!/bin/bash
# A job runs once and keeps its exit code while its agent is killed or paused and the controller restarts.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<<'NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'

cat >job.sh <<'SCRIPT'
#!/bin/sh
echo $$ >>"$1.runs"
while [ ! -e "$1.go" ] && [ -e job.sh ]; do sleep 0.02; done
exit "$1"
SCRIPT
begin() {
  code=$1
  job=$(submit job.sh "$code")
  eventually 1 grep -c . "$code.runs"
}
let_it_end() {
  touch "$code.go"
  eventually dead life "$(<"$code.runs")"
}
ran_once() {
  eventually "FAILED|$code:0" sacct -nPX --duplicates -j "$job" -o State,ExitCode
  expect 1 grep -c . "$code.runs"
}

begin 11 # It ends under a new agent.
crash agent-n1
revive
expect RUNNING field "$job" %T
let_it_end
ran_once

begin 12 # It ends with no agent.
crash agent-n1
let_it_end
revive
ran_once

begin 13 # It is cancelled with no agent.
crash agent-n1
scancel "$job"
revive
eventually dead life "$(<"$code.runs")"
eventually '' squeue -h

begin 16 # Its claim is emptied, and a new agent still finds it.
crash agent-n1
truncate --no-create --size 0 "$CLUSTER/spool/agent-n1/claims/$(recorded "$job" DBIndex).0.0.batch"
expect 1 sh -c "find '$CLUSTER/spool' -name '*.batch' -empty | wc -l"
revive
let_it_end
ran_once

restart_controller_under_paused_agent() {
  local agent
  agent=$(pid_of agent-n1)
  crash controller
  kill -STOP "$agent"
  at_exit resume "$agent"
  revive
  expect RUNNING field "$job" %T
  "$@"
  resume "$agent"
}
resume() { [[ $(life "$1") == dead ]] || kill -CONT "$1"; }

begin 14
restart_controller_under_paused_agent true
expect RUNNING field "$job" %T
let_it_end
ran_once

begin 15
restart_controller_under_paused_agent let_it_end
ran_once
