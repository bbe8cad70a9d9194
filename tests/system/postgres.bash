# shellcheck shell=bash
# A PostgreSQL server of a test's own. Source it after lib.sh. Each server has a folder under $WORK, and listens
# only on a socket there.

POSTGRES_BIN=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)

# as_postgres PROGRAM ARGUMENT...: PostgreSQL refuses to run as root.
as_postgres() (
  cd /
  ((EUID != 0)) || exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$POSTGRES_BIN/$1" "${@:2}"
  exec "$POSTGRES_BIN/$1" "${@:2}"
)

# postgres_sql SERVER SQL...: as the superuser, in the database `allot`.
postgres_sql() {
  local server=$1
  shift
  "$POSTGRES_BIN/psql" -XqAt -v ON_ERROR_STOP=1 -h "$WORK/$server" -U postgres -d "${DATABASE:-allot}" "${@/#/--command=}"
}

# run_postgres SERVER, and halt_postgres SERVER, which is as abrupt as a crash.
run_postgres() { as_postgres pg_ctl -s -w -D "$WORK/$1/data" -l "$WORK/$1/log" -o "-k $WORK/$1" start; }
halt_postgres() { as_postgres pg_ctl -s -w -D "$WORK/$1/data" -m immediate stop; }

make_postgres_folder() {
  [[ -x $POSTGRES_BIN/postgres ]] || skip 'it needs PostgreSQL'
  install -d -m 755 "$WORK/$1"
  ((EUID != 0)) || chown nobody "$WORK/$1"
  at_exit halt_postgres_if_running "$1"
}

halt_postgres_if_running() { ! as_postgres pg_ctl -D "$WORK/$1/data" status >/dev/null || halt_postgres "$1"; }

# uri_of DATABASE SERVER...: for the role `allot`, which owns the database and has no other rights.
uri_of() {
  local database=$1 IFS=,
  shift
  echo "postgresql://allot@/$database?host=${*/#/$WORK/}"
}

add_database() { DATABASE=postgres postgres_sql "${2:-primary}" "CREATE DATABASE $1 OWNER allot"; }

# start_postgres: the server `primary`, with the empty database that $database_uri names. No test cuts its
# power, so it does not sync unless POSTGRES_FSYNC=on.
start_postgres() {
  make_postgres_folder primary
  as_postgres initdb -D "$WORK/primary/data" -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
  printf '%s\n' "listen_addresses = ''" "fsync = ${POSTGRES_FSYNC:-off}" >>"$WORK/primary/data/postgresql.conf"
  run_postgres primary
  DATABASE=postgres postgres_sql primary 'CREATE ROLE allot LOGIN'
  add_database allot
  # shellcheck disable=SC2034
  database_uri=$(uri_of allot primary)
}

# start_postgres_standby: the server `standby`, for which each of the primary's commits then waits.
start_postgres_standby() {
  make_postgres_folder standby
  as_postgres pg_basebackup -h "$WORK/primary" -U postgres -D "$WORK/standby/data" -R -c fast --no-sync
  run_postgres standby
  postgres_sql primary "ALTER SYSTEM SET synchronous_standby_names = '*'" 'SELECT pg_reload_conf()' >/dev/null
  eventually sync postgres_sql primary 'SELECT sync_state FROM pg_stat_replication'
}
