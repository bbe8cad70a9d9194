#!/usr/bin/env bash
# Usage reaches sreport and sacct under its association, once, through a requeue and a crash.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<'CONF'
ClusterName=lab
AccountingStorageEnforce=associations
TrackWCKey=yes
PrivateData=jobs,usage
NodeName=n[1-2] CPUs=4 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES TRESBillingWeights=CPU=10
CONF

admin() { sacctmgr -i "$@" >/dev/null; }
period=(start=now-2hours end=now+1hour)
report() { sreport -nP "$@" "${period[@]}"; }

admin add account science
admin add account physics parent=science
admin add qos high
admin add user "$U1" account=physics qos=normal,high defaultwckey=optics
admin add user "$U2" account=science

brief=$(as "$U2" sbatch --parsable -w n1 --wckey=survey --wrap true)
long=$(as "$U1" sbatch --parsable -w n2 -c 3 -q high --wrap 'sleep 600')
eventually COMPLETED recorded "$brief" State
eventually 'RUNNING|high|2|*optics' recorded "$long" State,QOS,QOSRAW,WCKey
expect "$long" sacct -nPX -o JobID -x "$(sacctmgr -nP show assoc user="$U1" format=id)"
expect "$long" sacct -nPX -o JobID -W optics -q high -A physics -M lab
expect "$brief" sacct -nPX -o JobID -W survey -L
refused "'far'" sacct -M far
refused "'far'" sreport -M far cluster utilization

# A job counts while it runs.
expect "root|
 science|
  science|$U2
  physics|
   physics|$U1" report cluster AccountUtilizationByUser tree format=account,login
expect 'lab|root|1|1|100.00%' report job SizesByAccount grouping=2 PrintJobCount
expect $'cpu|8\nbilling|80' report -T cpu,billing cluster Utilization format=TresName,TresCount

# Others' usage is private, but for a coordinator of its account.
expect "$U2" as "$U2" sreport -nP user top format=login "${period[@]}"
admin add coordinator account=science names="$U2"
expect "$U1" as "$U2" sreport -nP user top account=physics format=login "${period[@]}"

# A drained node is out of service once its job has left it.
events() { sacctmgr -nP show event format=NodeName,State,Reason "$@"; }
scontrol update NodeName=n2 State=DRAIN Reason=fan
expect '' events
scontrol requeue "$long"
eventually 'n2|DRAIN|fan' events
crash controller
revive
expect 'n2|DRAIN|fan' events CondFlags=Open
scontrol update NodeName=n2 State=RESUME
expect '' events CondFlags=Open
eventually RUNNING field "$long" %T
scancel "$long"
eventually '' squeue -h
expect 'lab|root|1|2|100.00%' report job SizesByAccount grouping=2 PrintJobCount

scontrol create reservation ReservationName=class StartTime=now Duration=10 Nodes=n1 Users=root >/dev/null
eventually 'class|cpu|4' report reservation Utilization format=Name,TresName,TresCount
[[ $(printf 'time percent\r\nparsable2\n\ncluster util format=rep %s\n!!\n' "${period[*]}" | sreport -n | grep -cx '100.00%') == 2 ]] ||
  fail 'sreport does not follow commands on its input'
