#!/usr/bin/env bash
# sshare shows the tree, and usage that outlasts the controller.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<'CONF'
ClusterName=lab
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations
AccountingStorageTRES=gres/gpu
PriorityWeightFairshare=1000
PriorityDecayHalfLife=0
PriorityUsageResetPeriod=YEARLY
NodeName=n1 CPUs=4 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES TRESBillingWeights=CPU=1000.25
PartitionName=side Nodes=ALL
CONF
admin() { sacctmgr -i "$@" >/dev/null; }
admin add account zoo Fairshare=2 GrpTRESMins=cpu=1000
admin add account art
admin add account ink Parent=art Fairshare=parent
admin add user "$U1" Account=zoo
admin add user "$U2" Account=ink Partition=side

expect "root||||0.000000||
 root|root||1|0.250000|1.000000|inf
 art|||1|0.250000||inf
  ink|||parent|0.250000||
   ink|$U2|side|1|1.000000|1.000000|inf
 zoo|||2|0.500000||inf
  zoo|$U1||1|1.000000|1.000000|inf" sshare -anP -o account,user,part,rawshares,normshares,fairshare,levelfs
expect "zoo|$U1|" as "$U1" sshare -Unp -o account,user
expect "$U1" sshare -UnP -u "$(id -u "$U1")" -o user
expect $'CLUSTER: lab\nAcc User     \n--- -------- \nzoo          \n z+ '"$(printf '%-8s ' "$U1")" \
  sshare -M lab -A ZOO -u "$U1" -o account%3,user%-8
expect 'Account|User|Partition|RawShares|NormShares|RawUsage|NormUsage|EffectvUsage|FairShare|LevelFS|GrpTRESMins|TRESRunMins' \
  sshare -lmP -A none
sshare -a -o "$(sshare --helpformat | xargs | tr ' ' ,)" >/dev/null
refused 'Invalid field requested: "bogus"' sshare -o bogus
refused 'not supported' sshare --yaml
refused 'elsewhere' sshare -M elsewhere

job=$(as "$U1" sbatch --parsable -c 2 -t 60 --wrap 'exec sleep 600')
eventually RUNNING field "$job" %T
expect 'billing=2000' grep -o 'billing=[0-9]*' <(recorded "$job" AllocTRES)
sshare -nP -A zoo -o GrpTRESMins,TRESRunMins | grep -E '^cpu=1000\|cpu=11[89],.*,gres/gpu=0$' >/dev/null
has_spent() { sshare -nP -A zoo -o GrpTRESRaw | grep -c 'billing=[1-9]'; }
eventually 1 has_spent
scancel "$job"
eventually '' squeue -h
used=$(sshare -nP -A zoo -o RawUsage)
crash controller
revive
expect "$used" sshare -nP -A root -u nobody -o RawUsage

blocker=$(submit -c 4 --wrap 'exec sleep 600')
eventually RUNNING field "$blocker" %T
behind=$(as "$U1" sbatch --parsable -p side --wrap true)
as "$U2" sbatch -p side --wrap true >/dev/null
allot why "$behind" | grep -E "their side, account art, +has 25% of the shares and 0% .*LevelFS infinite" >/dev/null
allot why --json "$behind" | tr -d ' \n' |
  grep -E '"share":\{"algorithm":"fair_tree","account":"root".*"ours":\{"account":"zoo","shares":2,' >/dev/null
scancel -u "$U1"

echo 'PrivateData=usage' >>"$CONFIG"
scontrol reconfigure
expect "zoo|$U1" as "$U1" sshare -anP -o account,user

admin modify account zoo set RawUsage=0
expect $'0\n0' sshare -anP -A zoo -o RawUsage

# More than a page of them.
admin add account "$(seq -s, -f 'many%g' 1200)" Parent=art
expect 1200 grep -c many <(sshare -nP -o account)
