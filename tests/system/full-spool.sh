#!/usr/bin/env bash
# A node whose spool is full is drained, with the cause, and its jobs run elsewhere.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

spool=$CLUSTER/spool/agent-n1
mkdir -p "$spool"
mount -t tmpfs -o size=1m,mode=711 tmpfs "$spool" || skip 'it cannot mount a small file system'
at_exit umount --lazy "$spool"
start_cluster <<'CONF'
NodeName=n1 CPUs=1 Weight=1
NodeName=n2 CPUs=1 Weight=2
PartitionName=main Nodes=ALL Default=YES
CONF
cat /dev/zero >"$spool/filler" 2>/dev/null || true

job=$(submit --wrap 'echo ran >>runs')
eventually $'NODE_FAIL|n1\nCOMPLETED|n2' sacct -nPXD -j "$job" -o State,NodeList
expect ran cat runs
expect drained sinfo -h -n n1 -o %T
[[ $(sinfo -h -n n1 -o %E) == *'No space left on device' ]] || fail "the reason is: $(sinfo -h -n n1 -o %E)"

rm "$spool/filler"
scontrol update NodeName=n1 State=RESUME
sbatch --quiet --wait --nodelist n1 --wrap true
