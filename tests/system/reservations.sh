#!/usr/bin/env bash
# Reservations as the commands show them, through a crash and a change of the configuration.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

settings='DefMemPerCPU=1
Licenses=solver:10
PartitionName=main Nodes=ALL Default=YES'
start_cluster <<CONF
NodeName=n[1-3] CPUs=2 RealMemory=100
$settings
CONF
me=$(id -un)
# shown NAME KEY
shown() { scontrol -o show reservation "$1" | tr ' ' '\n' | sed -n "s/^$2=//p"; }

expect "Reservation created: ${me}_1" scontrol create reservation start=now duration=90 user="$me" nodes=n1 licenses=solver:6
expect 'Reservation created: repair' scontrol create res=repair StartTime=2090-01-02T03:04 EndTime=2090-01-03T05:04 \
  Groups="$(id -gn)" Nodes=ALL Flags=maint
refused 'Invalid user id' scontrol create reservation start=now duration=1 users=no-such-user nodes=n2
refused 'Unknown parameter colour=red' scontrol update ReservationName=repair colour=red
refused 'not supported' scontrol update ReservationName=repair MaxStartDelay=5

# shellcheck disable=SC2016
running=$(submit --reservation="${me}_1" -c2 -o out --wrap 'echo $SLURM_JOB_RESERVATION; sleep 600')
waiting=$(submit --reservation="${me}_1" -t 5 --wrap true)
eventually "${me}_1" cat out

crash controller
printf '%s\n' 'NodeName=n[1-4] CPUs=2 RealMemory=100' "$settings" >"$CONFIG"
revive
scontrol reconfigure
expect 'n[1-4]' shown repair Nodes
expect 'repair     INACTIVE  2090-01-02T03:04:00  2090-01-03T05:04:00   1-02:00:00  n[1-4]' \
  bash -c 'sinfo -hT | sed -n "s/^repair  */repair     /p"'
eventually "ALLOCATED+RESERVED ${me}_1" bash -c 'sinfo -h -n n1 -O StateComplete:40,Reservation:60 | tr -s " " | sed "s/ $//; s/^[^ ]*/\U&/"'
[[ $(scontrol show licenses) == *Reserved=6* ]] || fail 'the reserved licences are not shown'
expect "$waiting"$'\n'"$running" squeue -h -R "${me}_1" -o %i
refused 'Requested reservation is in use' scontrol delete reservation "${me}_1"

expect 'Reservation updated.' scontrol update reservation "${me}_1" EndTime=now
eventually "TIMEOUT|${me}_1" recorded "$running" State,Reservation
expect "$waiting RD ReservationDeleted (null)" squeue -h -t RD -o '%i %t %r %v'
scontrol release "$waiting"
eventually COMPLETED recorded "$waiting" State

scontrol update ReservationName=repair StartTime=now Nodes-=n4 >/dev/null
scontrol update NodeName=n1 State=DRAIN Reason=fan
eventually $'drain$ n1\nmaint n[2-3]' bash -c 'sinfo -h -t maint -o "%t %N" | sort'
