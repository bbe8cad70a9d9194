#!/usr/bin/env bash
# Accounts, QOS, wckeys and billing in the commands that show and change jobs, partitions and reservations.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

need_root
echo 'NodeName=g1 Name=gpu Type=a100 File=/dev/tty[0-3]' >"$WORK/etc/gres.conf"
start_cluster <<'CONF'
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
AccountingStorageEnforce=associations,qos
AccountingStorageTRES=gres/gpu
TrackWCKey=yes
PriorityType=priority/multifactor
PrivateData=reservations
GresTypes=gpu
NodeName=n1 CPUs=4 RealMemory=4096
NodeName=g1 CPUs=8 RealMemory=16000 Gres=gpu:a100:4
PartitionName=batch Nodes=n1 Default=YES
PartitionName=gpu Nodes=g1 TRESBillingWeights=CPU=1.0,Mem=0.5G,GRES/gpu=10
CONF
admin() { sacctmgr -i "$@" >/dev/null; }
keys() { scontrol show "$1" "$2" | grep -oE "(^| )($3)=\S*" | xargs; }
admin add qos high
admin add account science,arts qos=normal,high
admin add account physics parent=science
admin add user "$U1" account=physics defaultwckey=paper
admin add user "$U2" account=arts

gpu_job=(-p gpu --gres=gpu:1 -c2 --mem=4G)
# shellcheck disable=SC2016
running=$(as "$U1" sbatch --parsable "${gpu_job[@]}" -o env.out \
  --wrap 'echo "$SLURM_JOB_ACCOUNT $SLURM_JOB_QOS"; exec sleep 600')
held=$(as "$U2" sbatch --parsable -H "${gpu_job[@]}" -q high --wckey=play --wrap true)
eventually 'physics normal' cat env.out
expect 'physics normal *paper' field "$running" '%a %q %w'
expect 'Account=physics QOS=normal WCKey=*paper' keys job "$running" 'Account|QOS|WCKey'
expect 'arts high play' field "$held" '%a %q %w'
expect "$(sacctmgr -nP show assoc user="$U2" format=id)" squeue -h -j "$held" -O AssocID:0
billed=cpu=2,mem=4G,node=1,billing=14,gres/gpu=1
expect "$billed"$'\n'"$billed" squeue -h -O tres-alloc:0
expect "ReqTRES=$billed AllocTRES=$billed" keys job "$running" 'ReqTRES|AllocTRES'
expect "$held" squeue -h -A ARTS -q High -o %i
expect "$running" squeue -h -q normal -o %i

scontrol update JobId="$held" SiteFactor=-7
expect SiteFactor=-7 keys job "$held" SiteFactor
refused 'Access/permission denied' as "$U2" scontrol update JobId="$held" SiteFactor=100
refused 'Invalid SiteFactor value' scontrol update JobId="$held" SiteFactor=2147483646

scancel --account=physics --qos=high
scancel --wckey=play --qos=high --account=arts
expect "$running" squeue -h -o %i
scancel --wckey=paper
eventually '' squeue -h

# Partitions
expect 'TRES=cpu=8,mem=16000M,node=1,billing=55,gres/gpu=4 TRESBillingWeights=CPU=1.0,Mem=0.5G,GRES/gpu=10' \
  keys partition gpu 'TRES|TRESBillingWeights'
expect CfgTRES=cpu=8,mem=16000M,billing=55,gres/gpu=4 keys node g1 CfgTRES
scontrol create PartitionName=dear Nodes=n1 QOS=High TRESBillingWeights=CPU=2,Mem=1G
expect 'QoS=high TRES=cpu=4,mem=4G,node=1,billing=12 TRESBillingWeights=CPU=2,Mem=1G' \
  keys partition dear 'QoS|TRES|TRESBillingWeights'
expect CfgTRES=cpu=4,mem=4G,billing=12 keys node n1 CfgTRES
refused 'Invalid qos specification' scontrol update PartitionName=dear QOS=missing
refused TRESBillingWeights scontrol update PartitionName=dear TRESBillingWeights=CPU=many
scontrol update PartitionName=dear QOS= TRESBillingWeights=
expect 'QoS=N/A TRES=cpu=4,mem=4G,node=1,billing=4' keys partition dear 'QoS|TRES|TRESBillingWeights'

# A reservation for an account is for those below it too, for as long as they are below it.
refused 'Invalid account' scontrol create reservation=lab accounts=missing nodes=n1 start=now duration=60
scontrol create reservation=lab accounts=science nodes=n1 start=now duration=60 flags=user_delete >/dev/null
as "$U1" sbatch --wait --reservation=lab -t 5 --wrap true >/dev/null
refused 'Access denied to requested reservation' as "$U2" sbatch --reservation=lab --wrap true
seen_by() { as "$1" scontrol -o show reservation | cut -d' ' -f1,2 | grep -c '^ReservationName=lab' || true; }
expect 1 seen_by "$U1"
expect 0 seen_by "$U2"
refused 'user id' as "$U2" scontrol delete reservation=lab
waiting=$(as "$U1" sbatch --parsable --begin=now+1hour --reservation=lab --wrap true)
admin modify account physics set parent=arts
eventually RESV_DEL_HOLD field "$waiting" %T
scontrol create reservation=other accounts=-arts nodes=g1 start=now duration=60 >/dev/null
refused 'Access denied to requested reservation' as "$U1" sbatch -p gpu --reservation=other --wrap true
scontrol update reservation=lab accounts=arts >/dev/null
as "$U1" scontrol delete reservation=lab
