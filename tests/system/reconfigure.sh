#!/usr/bin/env bash
# Jobs outlast the partition and nodes that they name, and a faulty file changes nothing.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

kept='DefMemPerCPU=1
NodeName=n1 CPUs=1 RealMemory=100
PartitionName=main Nodes=n1 Default=YES'
start_cluster <<CONF
$kept
NodeName=old1 CPUs=1 RealMemory=100
PartitionName=old Nodes=old1
CONF

ended=$(submit -p old --wait --wrap true)
running=$(submit -p old --wrap 'touch started; until [ -e go ]; do sleep 0.05; done; exit 5')
waiting=$(submit -p old --wrap true)
eventually started ls started

# What scontrol makes survives a crash, and ends when the file is read anew.
scontrol create PartitionName=course Nodes=n1
crash controller
revive
expect $'main\nold\ncourse' sinfo -h -o %R
echo 'KillWait=soon' >>"$CONFIG"
refused 'slurm.conf:6' scontrol reconfigure
expect $'main\nold\ncourse' sinfo -h -o %R

echo "$kept" >"$CONFIG"
crash controller
revive
expect main sinfo -h -o %R
expect COMPLETED field "$ended" %T
expect RUNNING field "$running" %T
expect 'PENDING PartitionConfig' field "$waiting" '%T %r'
[[ $(scontrol show job "$waiting") == *'partition old no longer exists'* ]] || fail 'the job does not say why it waits'

touch go
eventually 'FAILED|5:0' recorded "$running" State,ExitCode
echo 'PartitionName=old Nodes=n1' >>"$CONFIG"
scontrol reconfigure
eventually 'COMPLETED|n1' recorded "$waiting" State,NodeList
