#!/usr/bin/env bash
# What the commands say of preemption: the settings, a planned start, and a job that gave way.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

start_cluster <<'CONF'
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=n1 CPUs=1
PartitionName=low Nodes=n1 Default=YES DefaultTime=10
CONF

scontrol create PartitionName=high Nodes=n1 PriorityTier=2 PreemptMode=off GraceTime=30
expect $'low REQUEUE\nhigh OFF' sinfo -h -o '%R %M'
scontrol update PartitionName=low PreemptMode=cancel
refused 'expected one of OFF, CANCEL, REQUEUE, SUSPEND' scontrol update PartitionName=low PreemptMode=kill
keys() { scontrol show "$1" "$2" | grep -oE "\b($3)=\S*" | xargs; }
expect 'GraceTime=30 PreemptMode=OFF' keys partition high 'GraceTime|PreemptMode'

victim=$(submit --wrap 'sleep 600')
next=$(submit --wrap 'sleep 600')
eventually RUNNING field "$victim" %T
eventually n1 field "$next" %Y
expect SchedNodeList=n1 keys job "$next" SchedNodeList
expect "PreemptEligibleTime=$(field "$victim" %S) PreemptTime=None" keys job "$victim" 'Preempt\w*'

submit -p high --wrap 'sleep 600' >/dev/null
eventually "$victim PR" squeue -h -t preempted -o '%i %t'
eventually "$victim|PREEMPTED" sacct -nXP -s PR -S now-1hour -E now+1hour -o JobID,State
when=$(squeue -h -t all -j "$victim" -O PreemptTime:0)
[[ $when == 2*T* ]] || fail "PreemptTime is $when"
expect "PreemptTime=$when" keys job "$victim" PreemptTime
