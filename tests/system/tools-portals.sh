#!/usr/bin/env bash
# What Open OnDemand, batchspawner and the Prometheus exporter send, and what they read from the replies.
# shellcheck source=tests/system/tools/lib.sh
source "$(dirname "$0")/tools/lib.sh"

# Open OnDemand names the cluster last, and parts fields with control characters.
unit=$'\x1f' record=$'\x1e'
command scontrol create reservation=class users="$U1" nodes=g1 start=now duration=60 >/dev/null
touch input
reply=$(sbatch -H --no-requeue -D "$PWD" --mail-user someone@example.org --mail-type FAIL -J sys/dashboard/jupyter \
  -i input -o output.log -e error.log --reservation class -p gpu --begin "$(date +%FT%T)" -A science -t 01:00:00 \
  --qos normal --gpus-per-node 1 -n 2 --export NONE --parsable -M lab <<<$'#!/bin/sh\nexec sleep 600')
[[ $reply =~ ^([0-9]+)';lab'$ ]] || fail "sbatch said '$reply'"
job=${BASH_REMATCH[1]}
array=$(sbatch --requeue -a 1-2 -d "afterok:$job" --export ALL --parsable <<<$'#!/bin/sh\ntrue')
expect 1 field "$(sbatch --priority 5 --begin now+1hour --parsable -J favoured --wrap true 2>warned)" %Q
expect 'sbatch: warning: --priority is ignored: only an operator may set it' cat warned
expect 5 field "$(command sbatch --priority 5 --begin now+1hour --parsable -J favoured --wrap true)" %Q
command scancel --name favoured
expect '' scontrol release "$job" -M lab
eventually RUNNING field "$job" %T
expect '' scontrol hold "$array" -M lab

fields=(Account JobID BatchHost MinCpus NumCPUs MinTmpDisk NumNodes EndTime Dependency Feature ArrayJobID GroupName
  GroupID OverSubscribe Sockets JobArrayID Cores Name Threads Comment ArrayTaskID TimeLimit TimeLeft MinMemory TimeUsed
  ReqNodes NodeList Command Contiguous QOS Partition PriorityLong Reason StartTime StateCompact State UserName UserID
  Reservation SubmitTime WCKey Licenses ExcNodes CoreSpec Nice SchedNodes SCT WorkDir tres-alloc tres-per-node)
printf -v format "%s:$unit," "${fields[@]}"
listing() { both squeue --all --states=all --noconvert -O "${format%,}" "$@" -M lab | tr "$unit" ';'; }
null='\(null\)'
matches "CLUSTER: lab
ACCOUNT;JOBID;EXEC_HOST;([A-Z_:]+;){47}
science;$job;g1;1;2;0;1;$STAMP;$null;$null;$job;$U1;$(id -g "$U1");[A-Z]+;\\*;$job;\\*;sys/dashboard/jupyter;\\*;$null;\
N/A;1:00:00;[0-9:]+;500M;0:[0-9]+;;g1;$null;0;normal;gpu;[0-9]+;None;$STAMP;R;RUNNING;$U1;$(id -u "$U1");class;$STAMP;\
$null;$null;;N/A;0;$null;\\*:\\*:\\*;$PWD;cpu=2,mem=1000M,node=1,billing=2,gres/gpu=1;gres/gpu:1;" listing -j "$job"
matches ".*;afterok:$job\\(unfulfilled\\);.*;${array}_\\[1-2\\];.*;JobHeldUser;.*" listing -u "$U1"
refused 'Invalid job id specified' listing -j 9999

expect 1/2/0/3/2/14/0/16 sinfo -aho %F/%C -M lab
matches '[^ ]+ gpu:a100:4 gpu:a100:1\(IDX:0\) mixed( [^ ]+ \(null\) [^ ]+ idle){2}' \
  words sinfo -ahNO nodehost:100,gres:512,gresused:512,statelong -M lab
matches "${record}4${unit}[^$unit]+${unit}fast.*" sinfo -ho "$record%c$unit%n$unit%f" -p batch -M lab
only_pairs scontrol show part -o -M lab
if scontrol show part -o | grep -E '=( |$)'; then fail 'a key of a partition has no value'; fi
expect 'science|normal' sacctmgr -nP show users withassoc format=account,qos where user="$U1" cluster=lab
usage() {
  sacct -P --delimiter "$unit" -n --units G --allocations --state R -j "$job" -S now-1hour -E now+1hour -M lab \
    -o User,Group,JobId,JobName,Elapsed,ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,TotalCPU,MaxRSS,Partition,Submit,Start,End,ReqTRES |
    tr "$unit" ';'
}
matches "$U1;$U1;$job;sys/dashboard/jupyter;[0-9:]+;0.98G;2;2;01:00:00;RUNNING;00:00:00;;gpu;$STAMP;$STAMP;Unknown;\
billing=2,cpu=2,gres/gpu=1,mem=0.98G,node=1" usage

# The exporter passes -o and its format as one argument, so the space and the quotes are printed.
expect " $job|science|RUNNING|2
 $array|science|PENDING|1
 $array|science|PENDING|1" sorted squeue -a -r -h '-o %A|%a|%T|%C'
matches ".* $job\\|$U1\\|RUNNING\\|2.*" squeue -a -r -h '-o %A|%u|%T|%C'
matches ".* $array,PENDING,JobHeldUser.*" squeue -a -r -h '-o %A,%T,%r' --states=all
expect $'batch\nbatch' squeue -a -r -h -o%P --states=PENDING
expect ' 2/14/0/16' sinfo -h '-o %C'
expect $' 1,mixed\n 2,idle' sorted sinfo -h '-o %D,%T'
expect $'batch,0/8/0/8\ngpu,2/6/0/8' sinfo -h -o%R,%C
matches ' "[^ ]+ gpu:a100:4"' sinfo -h '-o "%n %G"' -p gpu
expect 'g1 1000 16000 2/6/0/8 mixed n1 0 4000 0/4/0/4 idle n2 0 4000 0/4/0/4 idle' \
  words sinfo -h -N -O NodeList,AllocMem,Memory,CPUsState,StateLong
refused AllocTRES sacct -a -X --format=Allocgres --state=RUNNING --noheader --parsable2
matches 'root\|.*'$'\n'' science\|'$'\n''  science\|[01]\.[0-9]{6}' sshare -n -P -o account,fairshare
expect '' both scancel "$job" "$array" -M lab

# batchspawner connects to the host that squeue names.
job=$(KEPT=yes LOST=no sbatch --parsable <<'JOB'
#!/bin/bash
#SBATCH --output=spawner_%j.log
#SBATCH --job-name=spawner-jupyterhub
#SBATCH --chdir=.
#SBATCH --export=KEPT,PATH
#SBATCH --get-user-env=L
#SBATCH --partition=gpu
#SBATCH --time=01:00:00
#SBATCH --mem=1G
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=2
#SBATCH --reservation=class
srun sh -c 'echo "$KEPT ${LOST-unset}"; exec sleep 600'
JOB
)
eventually 'RUNNING g1' squeue -h -j "$job" -o '%T %B'
eventually 'yes unset' cat "spawner_$job.log"
scancel "$job"
eventually '' squeue -h -j "$job" -o '%T %B'

# Only these words tell it that the state is unknown, and not that the job is over.
crash controller
ALLOT_TIMEOUT=0 refused 'slurm_load_jobs error: Unable to contact slurm controller' squeue -h -j "$job" -o '%T %B'
revive
