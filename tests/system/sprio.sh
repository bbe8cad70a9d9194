#!/usr/bin/env bash
# sprio shows the factors by which jobs are really ordered.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'CONF'
PriorityWeightJobSize=1000
PriorityWeightPartition=3000
PriorityWeightTRES=gres/gpu=400
NodeName=n[1-3] CPUs=4
NodeName=g1 CPUs=8 Gres=gpu:4
PartitionName=DEFAULT State=DOWN
PartitionName=main Nodes=ALL Default=YES
PartitionName=gpu Nodes=g1 PriorityJobFactor=3
CONF

small=$(submit --wrap true)
both=$(submit -p main,gpu -c 5 --gres=gpu:2 --wrap true)
nice=$(submit --nice=2000 --wrap true)
held=$(submit --hold --wrap true)
submit --dependency="afterok:$held" --wrap true >/dev/null

words() { "$@" | tr -s ' ' | sed 's/^ //; s/ $//'; }
expect "JOBID PARTITION PRIORITY SITE JOBSIZE PARTITION TRES
$small main 1150 0 150 1000
$both main 1450 0 250 1000 gres/gpu=200
$both gpu 3450 0 250 3000 gres/gpu=200
$nice main 1 0 150 1000" words sprio
expect 1150 field "$small" %Q
expect 'Weights 1 1000 3000 gres/gpu=400' words sprio -hw
expect "$both gpu 0.00000080 0.2500000 1.0000000 gres/gpu=0.50" words sprio -hn -p gpu
expect $'3450 0\n1450 0\n1150 0\n1 2000' sprio -h -S -y -o '%Y %N'
SPRIO_FORMAT='%.5J|%u' expect "  150|$(id -un)" sprio -h -u "$UID" -j "$small"
expect 'Unable to find jobs matching user/id(s) specified' sprio -j "$held"
expect '' sprio -h -p none
refused 'Invalid job id: x' sprio -j x
refused 'Invalid sort specification: z' sprio -S z
refused 'Unrecognized option: 1' sprio 1

scontrol update JobId="$nice" Priority=5000
expect '5000 0' field "$nice" '%Q %y'
scontrol hold "$nice"
scontrol release "$nice"
expect 1150 field "$nice" %Q

scontrol update PartitionName=main PriorityJobFactor=6
expect $'main 3000\ngpu 1500' sprio -h -j "$both" -o '%r %P'

echo PriorityType=priority/basic >>"$CONFIG"
scontrol reconfigure
refused priority/basic sprio
