#!/bin/bash
# No process outlives its job, whether the script exits, the job is cancelled or its step is killed.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<<'KillWait=1
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'

cat >scatter.sh <<'SCRIPT'
#!/bin/bash
trap '' TERM
echo $PPID >"$1.step"
echo $$ >>"$1.pids"
sleep 600 &
echo $! >>"$1.pids"
(
  setsid sleep 600 &
  echo $! >>"$1.pids"
)
[[ $1 == exits ]] || wait
SCRIPT
scatter() {
  job=$(submit --no-requeue scatter.sh "$1")
  eventually 3 grep -c . "$1.pids"
}
all_dead() {
  local pid
  eventually '' squeue -h
  while read -r pid; do expect dead life "$pid"; done <"$1.pids"
}

scatter exits
all_dead exits
eventually COMPLETED recorded "$job" State

scatter cancelled
scancel "$job"
all_dead cancelled

scatter orphaned
kill -KILL "$(<orphaned.step)"
all_dead orphaned
eventually NODE_FAIL recorded "$job" State

scatter unattended
crash agent-n1
kill -KILL "$(<unattended.step)"
revive
all_dead unattended
eventually NODE_FAIL recorded "$job" State

sbatch --wait -Q --wrap true
