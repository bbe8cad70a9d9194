#!/usr/bin/env bash
# A controller takes over the state that an earlier release left. The files in tests/data/schema-1 came from
# a real cluster, and must never be regenerated.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root # The jobs are root's.

start_old_cluster schema-1

expect '3_[2-4%2] JobHeldUser
4 job requeued in held state
5 Dependency' squeue -h -S i -o '%i %r'
expect 'n2 fan 1:00:00' sinfo -h -n n2 -o '%N %E %l'
expect 'FAILED|3:0' recorded 2 State,ExitCode

scontrol update NodeName=n1 State=RESUME # To the controller, it has rebooted.
scontrol release 3
eventually $'COMPLETED\nCOMPLETED\nCOMPLETED\nCOMPLETED' recorded 3 State
expect 9 submit --wrap true # The tasks took 6, 7, 8 and the array's own id.

# It had no registry, and is given the usual one.
expect $'root||normal\nroot|root|normal' sacctmgr -nP show associations format=account,user,qos
