#!/usr/bin/env bash
# The association, fair-share, QOS and site factors, and the PriorityFlags that bear on them.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'CONF'
AccountingStorageEnforce=associations
PriorityWeightAssoc=100
PriorityWeightQOS=1000
NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

admin() { sacctmgr -i "$@" >/dev/null; }
words() { "$@" | tr -s ' ' | sed 's/^ //; s/ $//'; }
reconfigure_with() {
  sed -i '/^PriorityFlags=/d' "$CONFIG"
  echo "$1" >>"$CONFIG"
  scontrol reconfigure
}

admin add qos high priority=8
admin add qos low priority=2
admin add account lab priority=5
admin add account other priority=10
admin add user "$(id -un)" account=lab
running=$(submit -A lab -q low --wrap 'sleep 600')
waiting=$(submit -A lab -q low --wrap true)

expect "JOBID PARTITION PRIORITY SITE ASSOC QOS
$waiting main 300 0 50 250" words sprio
expect 'Weights 1 100 1000' words sprio -hw
expect '0.5000000 0.2500000 low lab' sprio -h -o '%b %q %n %o'
expect "JOBID PARTITION USER ACCOUNT PRIORITY SITE AGE ASSOC FAIRSHARE JOBSIZE PARTITION QOSNAME QOS NICE TRES
$waiting main $(id -un) lab 300 0 0 50 0 0 0 low 250 0" words sprio -l

scontrol update JobId="$waiting" SiteFactor=40
expect '340 40' sprio -h -o '%Y %S'
scontrol update JobId="$waiting" SiteFactor=0

admin modify qos low set priority=4
expect 550 field "$waiting" %Q
expect 300 field "$running" %Q
reconfigure_with PriorityFlags=CALCULATE_RUNNING
expect 550 field "$running" %Q

reconfigure_with PriorityFlags=NO_NORMAL_QOS
expect '50 4000' sprio -h -o '%B %Q'
reconfigure_with PriorityFlags=NO_NORMAL_ASSOC
expect '500 500' sprio -h -o '%B %Q'

reconfigure_with PriorityFlags=NO_NORMAL_PART
expect 550 field "$waiting" %Q

reconfigure_with PriorityFlags=INCR_ONLY
admin modify qos low set priority=6
expect 800 field "$waiting" %Q
admin modify qos low set priority=1
expect '800 125' sprio -h -o '%Y %Q'
scontrol update JobId="$waiting" Nice=100
expect 700 field "$waiting" %Q
later=$(submit -A lab -q low --wrap true)
expect 175 field "$later" %Q
scontrol update JobId="$waiting" QOS=normal Nice=0
expect 50 field "$waiting" %Q

reconfigure_with PriorityWeightFairshare=10000
expect 10000 sprio -hw -o %F
expect "$(sshare -nPU -A lab -o FairShare)0" sprio -h -j "$later" -o %f
