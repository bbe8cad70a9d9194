#!/usr/bin/env bash
# A controller takes over bundled receipts, and resource limits that several submissions share. The files in
# tests/data/schema-4 came from a real cluster, and must never be regenerated.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root # The jobs are root's.

start_old_cluster schema-4

expect $'4 JobHeldUser\n5_[1-3] JobHeldUser\n6 Dependency' squeue -h -S i -o '%i %r'
expect $'COMPLETED\nCOMPLETED\nCOMPLETED' recorded 1 State

# Jobs 4 and 5 were submitted under `ulimit -Sn 777`. The first fails without that limit, and the second with it.
scontrol release 4,5
eventually COMPLETED recorded 6 State
eventually $'COMPLETED\nCOMPLETED\nCOMPLETED' recorded 5 State
