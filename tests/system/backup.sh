#!/usr/bin/env bash
# A backup under load, a restore, a move to PostgreSQL with a job running, and back: each job for job.
# shellcheck disable=SC2016 # The jobs expand their own variables.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"

start_postgres
start_cluster <<'END'
ClusterName=lab
SelectTypeParameters=CR_CPU
NodeName=n1 CPUs=4
PartitionName=main Nodes=ALL Default=YES
END
store() { allot "$1" --config "$CONFIG" --state-dir "$CLUSTER/state" "$2"; }
use_store() { echo "StateStore=$1" >"$WORK/etc/allot.conf"; }
stop_daemons() { crash controller login agent-n1; }

# All that users can see of the jobs and the accounts, bar what counts time.
everything() {
  sacct -aDP -S 2020-01-01 --name=past,waits,$'odd\xff' -o JobID,JobName,State,ExitCode,Submit,Start,End,NodeList,AllocTRES
  squeue -r -t PD -o '%i %j %T %r %V %k'
  scontrol write batch_script "$waits" -
  sacctmgr -P show associations
  sacctmgr -P show transactions
}

sacctmgr -i add account physics >/dev/null
sbatch -Q --wait --job-name=past --array=1-20 --wrap 'srun true; exit $((SLURM_ARRAY_TASK_ID % 3))' || true
sbatch -Q --wait --job-name=$'odd\xff' --wrap true
waits=$(submit --hold --job-name=waits --comment=kept --array=1-5 --wrap 'echo waited')
everything >before

# While jobs come and go. Every job acknowledged before the backup began is in it.
(until [[ -e enough ]]; do submit --job-name=load --output=/dev/null --wrap true; done >load.ids) &
load=$!
eventually 10 eval 'head -n 10 load.ids | wc -l'
store backup "$WORK/first" >report
touch enough
wait "$load"
grep -q 'read back, and are the same' report || fail "$(cat report)"
expect 700 stat -c %a "$WORK/first"
refused 'nothing is overwritten' store backup "$WORK/first"
refused 'in use by another controller' store restore "$WORK/first"

eventually '' squeue -h --name=load
stop_daemons
refused 'nothing is overwritten' store restore "$WORK/first"
refused 'has no state.db' store restore "$WORK/etc"
mv "$CLUSTER/state" "$WORK/lost"
store restore "$WORK/first" >/dev/null
revive
expect "$(cat before)" everything
eventually 10 eval "sacct -nPX -o State -j $(head -n 10 load.ids | paste -sd,) | grep -c COMPLETED"

# The move. Agents and a running job stay as they are.
running=$(submit --wrap 'echo began >>starts; until [ -e go ]; do sleep 0.05; done; exit 6')
eventually began cat starts
use_store "$database_uri"
refused 'in use by another controller' store restore "$CLUSTER/state"
crash controller
refused 'run `allot restore' revive
[[ $(life "$(pid_of controller)") == dead ]] || crash controller
store restore "$CLUSTER/state" >/dev/null
revive
expect "$(cat before)" everything
touch go
eventually 'FAILED|6:0' recorded "$running" State,ExitCode
expect began cat starts
refused 'is running' store restore "$WORK/first"

# From PostgreSQL to another database, and to SQLite.
sacctmgr -i add account chemistry >/dev/null
everything >before
store backup "$WORK/second" >/dev/null
add_database spare
for target in "$(uri_of spare primary)" sqlite; do
  stop_daemons
  rm -rf "$CLUSTER/state"
  use_store "$target"
  store restore "$WORK/second" >/dev/null
  revive
  expect "$(cat before)" everything
  sacctmgr -i add account biology >/dev/null
  scontrol release "${waits}_1"
  eventually COMPLETED recorded "${waits}_1" State
done
