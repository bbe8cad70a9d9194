#!/usr/bin/env bash
# A controller takes over a revocation, and a job that awaits proof of its last node's death. The files in
# tests/data/schema-5 are a real cluster's backup, and must never be regenerated.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root # The jobs are root's.

start_old_cluster schema-5

expect $'COMPLETED|0:0\nFAILED|3:0' recorded 1,2 State,ExitCode
expect retired7 eval 'allot cert revoked | grep -o retired7'

# Its node is back, on another boot.
eventually $'NODE_FAIL\nCOMPLETED' sacct -nPXD -j 4 -o State
scontrol release 3
eventually $'COMPLETED\nCOMPLETED\nCOMPLETED' recorded 3 State
