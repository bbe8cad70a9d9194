#!/usr/bin/env bash
# A user sees their limits in `allot me`, `allot why` and `scontrol show assoc_mgr`, and PrivateData hides others'.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<'CONF'
ClusterName=lab
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=safe,qos
PrivateData=jobs,usage,users
DefMemPerCPU=100
NodeName=n1 CPUs=8 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
CONF

# says TEXT COMMAND...: TEXT is in what it prints, with runs of spaces squeezed.
says() {
  local got
  got=$("${@:2}" | tr -s ' ')
  [[ $got == *"$1"* ]] || fail "${*:2} printed '$got', without '$1'"
}

says 'No account, so no job is accepted' as "$U1" allot me
refused "user $U1 belongs to no account" as "$U1" sbatch --wrap true

sacctmgr -iQ add qos long maxjobsperuser=1 maxwall=2-0
sacctmgr -iQ add account physics grptres=cpu=4,mem=2G qos=normal,long
sacctmgr -iQ add account optics parent=physics grptresmins=cpu=1000
sacctmgr -iQ add user "$U1" "$U2" account=optics

theirs=$(as "$U2" sbatch --parsable -c 3 -t 100 -q long --wrap 'sleep 600')
eventually RUNNING field "$theirs" %T
mine=$(as "$U1" sbatch --parsable -c 2 -t 10 --wrap true)
eventually 'optics normal AssocGrpCpuLimit' field "$mine" '%a %q %r'

says 'Account optics (default): 0 running, 1 waiting.' as "$U1" allot me
says 'GrpTRES=cpu=4 account physics 3 1' as "$U1" allot me
says 'GrpTRESMins=cpu=1000 account optics 0 700, with 300 set aside' as "$U1" allot me
says "MaxJobsPerUser=1 $U1 0 1" as "$U1" allot me
says "MaxJobsPerUser=1 $U2 1 0" allot me --user "$U2"
refused 'PrivateData' as "$U1" allot me --user "$U2"

says "taken 3 CPUs, by another user's job" as "$U1" allot why "$mine"
says "taken 3 CPUs, by job $theirs" allot why "$mine"
refused 'GrpTRES=cpu=4' as "$U1" srun --immediate -c 2 -t 1 true
says '"reason": "AssocGrpCpuLimit",
 "tres": "cpu",
 "value": 4,
 "account": "physics",
 "wanted": 2,
 "used": 3,' as "$U1" allot why --json "$mine"

says 'GrpTRES=cpu=4(3),mem=2048(300),node=N(1)' scontrol show assoc_mgr accounts=physics flags=assoc
says "User Limits $U2($(id -u "$U2")) MaxJobsPU=1(1)" scontrol -o show assoc_mgr qos=long flags=qos
says "Account=optics UserName=$U1(" as "$U1" scontrol show assoc_mgr
[[ $(as "$U1" scontrol show assoc_mgr) != *"$U2("* ]] || fail "assoc_mgr shows another user"
refused 'invalid flag' scontrol show assoc_mgr flags=jobs

# The answer comes in pages.
sacctmgr -iQ add account "$(echo a{1..250} | tr ' ' ,)"
expect 256 grep -c '^ClusterName=lab' <(scontrol show assoc_mgr)

crash controller
revive
eventually AssocGrpCpuLimit field "$mine" %r
scancel "$theirs"
eventually 'COMPLETED|optics|normal' recorded "$mine" State,Account,QOS
