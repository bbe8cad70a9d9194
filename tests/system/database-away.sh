#!/usr/bin/env bash
# The database dies while jobs end and the controllers restart, and its synchronous standby is then promoted.
# shellcheck disable=SC2016 # The jobs expand their own variables.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"

start_postgres
start_postgres_standby
echo "StateStore=$(uri_of allot standby primary)" >"$WORK/etc/allot.conf"
start_cluster <<'END'
SlurmctldHost=one
SlurmctldHost=two
AccountingStorageEnforce=limits
SelectTypeParameters=CR_CPU
NodeName=n1 CPUs=4
PartitionName=main Nodes=ALL Default=YES
END
me=$(id -un)
[[ $me == root ]] || sacctmgr -i add user "$me" account=root >/dev/null
sacctmgr -i modify user "$me" set MaxJobs=2 >/dev/null

gated() { submit --wrap "echo \$SLURM_JOB_ID >>starts; until [ -e $1.go ]; do sleep 0.05; done; touch $1.done; exit $2"; }
first=$(gated first 4)
second=$(gated second 0)
limited=$(submit --wrap 'echo $SLURM_JOB_ID >>starts')
eventually AssocMaxJobsLimit field "$limited" %r
eventually 2 grep -c . starts
expect RUNNING recorded "$first" State

halt_postgres primary
cause() { ALLOT_TIMEOUT=1 squeue 2>&1 | grep -o 'no database answers' || true; }
eventually 'no database answers' cause
ALLOT_TIMEOUT=1 refused 'no database answers' sbatch --job-name=refused --wrap true
touch first.go
eventually first.done ls first.done

# A controller that starts without a database waits for one, and so does a patient command.
crash controller-one controller-two
refused 'no database answers' revive
ALLOT_TIMEOUT=300 submit --wrap 'echo $SLURM_JOB_ID >>starts' >patient.id &
patient=$!
as_postgres pg_ctl -s -w -D "$WORK/standby/data" promote
revive
wait "$patient"

eventually 'FAILED|4:0' recorded "$first" State,ExitCode
eventually COMPLETED recorded "$limited" State
eventually COMPLETED recorded "$(cat patient.id)" State
expect RUNNING field "$second" %T
touch second.go
eventually COMPLETED recorded "$second" State
expect '' sacct -nPX -a --name=refused
expect 0 postgres_sql standby 'SELECT count(*) FROM allot_cluster.attempts WHERE end_ms = 0'
expect "$(printf '%s\n' "$first" "$second" "$limited" "$(cat patient.id)")" sort -n starts

# The running leader finds the server again by itself, after it has crashed and come back.
halt_postgres standby
run_postgres standby
expect again srun echo again
