#!/usr/bin/env bash
# A controller takes over tokens, from SQLite's schema 6 and from PostgreSQL's format 2. The files in tests/data are
# a real cluster's backup and its dump, and must never be regenerated. Its tokens are good nowhere else.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"
need_root # The jobs are root's.

old=$SOURCE_DIR/tests/data/schema-6
check_cluster() {
  find_server
  TOKEN=$(<"$old/token") expect daemon get /allot/v1/session .user
  TOKEN=$(<"$old/revoked-token") expect 401 status_of GET /allot/v1/session
  scontrol release 2
  eventually $'COMPLETED\nCOMPLETED' recorded 1,2 State
}

echo 'HttpListen=127.0.0.1:0' >"$WORK/etc/allot.conf"
start_old_cluster schema-6
check_cluster

start_postgres
gunzip <"$SOURCE_DIR/tests/data/postgres-2/dump.sql.gz" |
  "$POSTGRES_BIN/psql" -Xq -v ON_ERROR_STOP=1 "$database_uri" >/dev/null
echo "StateStore=$database_uri" >>"$WORK/etc/allot.conf"
CLUSTER=$WORK/on-postgres
start_cluster <"$old/slurm.conf"
check_cluster
