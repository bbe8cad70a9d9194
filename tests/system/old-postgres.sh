#!/usr/bin/env bash
# A controller takes over PostgreSQL's format 1, and a new sibling takes in its deeds. tests/data/postgres-1 is a dump
# of the cluster in schema-5 after its move there, and must never be regenerated.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"
need_root # The jobs are root's.

start_postgres
gunzip <"$SOURCE_DIR/tests/data/postgres-1/dump.sql.gz" |
  "$POSTGRES_BIN/psql" -Xq -v ON_ERROR_STOP=1 "$database_uri" >/dev/null
echo "StateStore=$database_uri" >"$WORK/etc/allot.conf"
start_cluster <"$SOURCE_DIR/tests/data/schema-5/slurm.conf"

expect $'COMPLETED|0:0\nFAILED|3:0' recorded 1,2 State,ExitCode
eventually $'NODE_FAIL\nCOMPLETED' sacct -nPXD -j 4 -o State
scontrol release 3
eventually $'COMPLETED\nCOMPLETED\nCOMPLETED' recorded 3 State

CLUSTER=$WORK/new
start_cluster <<<'ClusterName=new
NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES'
expect $'chemistry\nphysics\nroot' sacctmgr -nP show accounts format=Account
expect 'solver|10' sacctmgr -nP show resources format=Name,Count
