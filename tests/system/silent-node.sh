#!/usr/bin/env bash
# A node that stops answering goes down, its job runs elsewhere, and it is cleaned before it returns.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'CONF'
SlurmdTimeout=4
ReturnToService=1
NodeName=n[1-2] CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

# shellcheck disable=SC2016 # The job expands it.
job=$(submit --wrap 'echo $$ >"$SLURMD_NODENAME.pid"; [ -n "$SLURM_RESTART_COUNT" ] || exec sleep 600')
eventually n1.pid find n1.pid -size +0
at_exit kill -CONT "$(pid_of agent-n1)"
kill -STOP "$(pid_of agent-n1)"
eventually 'down*|Not responding' sinfo -h -n n1 -o '%T|%E'
eventually $'NODE_FAIL|n1\nCOMPLETED|n2' sacct -nPXD -j "$job" -o State,NodeList

kill -CONT "$(pid_of agent-n1)"
eventually idle sinfo -h -n n1 -o %T
expect dead life "$(<n1.pid)"
expect COMPLETED recorded "$job" State
