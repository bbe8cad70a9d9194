#!/usr/bin/env bash
# A standby refuses HTTP with the cause, and a token is good on whichever controller leads.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"

start_postgres
echo "StateStore=$database_uri" >"$WORK/etc/allot.conf"
start_http_cluster <<<'SlurmctldHost=first
SlurmctldHost=second
NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES'
ping=/slurm/v0.0.44/ping
excuse() { call GET $ping | jq -r '.errors[0].description' | grep -o 'second has the lease'; }
await_both() { eventually 2 eval 'scontrol ping | grep -c "is UP"'; }

await_both
scontrol takeover 0
find_server
expect 200 status_of GET $ping
TOKEN='' expect 200 status_of GET /metrics

await_both
scontrol takeover 1
expect 503 status_of GET $ping
TOKEN='' expect 503 status_of GET /metrics
eventually 'second has the lease' excuse

find_server
expect 200 status_of GET $ping
