#!/usr/bin/env bash
# HealthCheckProgram runs on the nodes that it should, can drain its node, and is killed if it hangs.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

cat >"$WORK/etc/check" <<SCRIPT
#!/bin/sh
cd $PWD
echo run >>\$SLURMD_NODENAME.runs
if [ -e \$SLURMD_NODENAME.sick ]; then
  $(command -v scontrol) update NodeName=\$SLURMD_NODENAME State=DRAIN Reason=sick
fi
if [ -e \$SLURMD_NODENAME.hang ]; then
  rm \$SLURMD_NODENAME.hang
  sleep 600 &
  echo \$! >hung.pid
  wait
fi
SCRIPT
chmod +x "$WORK/etc/check"
start_cluster <<CONF
HealthCheckProgram=$WORK/etc/check
HealthCheckInterval=1
HealthCheckTimeout=2
HealthCheckNodeState=IDLE
NodeName=n[1-3] CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF
runs() { wc -l <"$1.runs"; }
has_run() { (($(runs "$1") >= $2)); }

job=$(submit -w n1 --wrap 'touch started; exec sleep 600')
eventually '' test -e started
touch n2.sick n3.hang
eventually 'drained|sick' sinfo -h -n n2 -o '%T|%E'
eventually '' test -s hung.pid
busy_runs=$(runs n1)
eventually dead life "$(<hung.pid)"
eventually 1 grep -c 'check timed out after 2 s' "$CLUSTER/log/agent-n3.log"
eventually '' has_run n3 $(($(runs n3) + 1))
expect "$busy_runs" runs n1

scancel "$job"
eventually '' has_run n1 $((busy_runs + 1))
