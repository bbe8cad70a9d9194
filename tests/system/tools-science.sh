#!/usr/bin/env bash
# What AiiDA, jobflow and ReFrame send, and what they read from the replies.
# shellcheck source=tests/system/tools/lib.sh
source "$(dirname "$0")/tools/lib.sh"

# AiiDA
cat >_aiidasubmit.sh <<'JOB'
#!/bin/bash
#SBATCH -H
#SBATCH --no-requeue
#SBATCH --mail-user=someone@example.org
#SBATCH --mail-type=FAIL
#SBATCH --job-name="aiida-12"
#SBATCH --get-user-env
#SBATCH --output=_scheduler-stdout.txt
#SBATCH --error=_scheduler-stderr.txt
#SBATCH --partition=batch
#SBATCH --account=science
#SBATCH --qos=normal
#SBATCH --nice=5
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=1
#SBATCH --time=0-00:30:00
#SBATCH --mem=100
exec sleep 600
JOB
refused 'Invalid account' sbatch --account=elsewhere _aiidasubmit.sh
job=$(announced _aiidasubmit.sh)
listing() {
  SLURM_TIME_FORMAT=standard squeue --noheader \
    -o '%i^^^%t^^^%r^^^%B^^^%u^^^%D^^^%C^^^%R^^^%P^^^%l^^^%M^^^%S^^^%j^^^%V' "$@" | sed 's/\^^^/ /g'
}
matches "$job PD JobHeldUser n/a $U1 1 2 \\(JobHeldUser\\) batch 30:00 0:00 N/A aiida-12 $STAMP" listing "-u$U1"
scontrol release "$job"
eventually RUNNING field "$job" %T
matches "$job R (None|Prolog) n1 $U1 1 2 .+ batch 30:00 0:[0-9]+ $STAMP aiida-12 $STAMP" listing --jobs="$job,$job"
expect '' both listing --jobs=9999,9999
scancel "$job"
eventually CANCELLED field "$job" %T

read -ra fields <<<"$(words sacct --helpformat)"
counts() { sacct --format="$(IFS=, && echo "${fields[*]}")" --parsable --jobs="$job" 2>&1 | awk -F'|' '{ print NF - 1 }'; }
eventually "${#fields[@]} ${#fields[@]} ${#fields[@]}" words counts

# jobflow makes a dictionary of a job's line, also while that explains a wait, and reads what scancel says.
job=$(announced <<<$'#!/bin/sh\n#SBATCH\t--exclude=n2\n#SBATCH --time=0-0:10:0\n#SBATCH --exclusive\nexec sleep 600')
eventually RUNNING field "$job" %T
command scontrol update PartitionName=gpu MaxTime=10
waiting=$(submit -p gpu -t 20 --wrap true)
eventually PartitionTimeLimit field "$waiting" %r
only_pairs scontrol show job -o "$job"
only_pairs scontrol show job -o "$waiting"
matches "$waiting<><> PD<><> PartitionTimeLimit<><> wrap<><> $U1<><> gpu<><> 20:00<><> 1<><> 1<><> 0:00<><> 500M" \
  squeue --noheader -o '%i<><> %t<><> %r<><> %j<><> %u<><> %P<><> %l<><> %D<><> %C<><> %M<><> %m' \
  --jobs="$waiting,$waiting"
expect "scancel: Terminating job $waiting" both scancel -v "$waiting"
others=$(command sbatch --parsable -H -J named --wrap true)
waiting=$(submit -H -J named --wrap true)
expect "scancel: Terminating job $waiting" both scancel -v --name named
command scancel "$others"

# ReFrame
matches 'NodeName=n1 .* ActiveFeatures=fast .* State=ALLOCATED .* Partitions=batch .*' scontrol -a show -o nodes n1
node_names() { scontrol -a show -o nodes | cut -d' ' -f1 | sort; }
expect 'NodeName=g1 NodeName=n1 NodeName=n2' words node_names
matches 'PartitionName=batch .* Default=YES .*' scontrol -a show -o partitions
command scontrol create reservation=tests accounts=science nodes=n2 start=now duration=60 >/dev/null
matches 'ReservationName=tests .* Nodes=n2 .* Flags=SPEC_NODES .*' scontrol -a show -o reservations tests
matches '.* in partition gpu' both srun -p gpu -t 5 --test-only true
test=$(announced <<'JOB'
#!/bin/bash
#SBATCH --job-name="rfm_hello"
#SBATCH --ntasks=2
#SBATCH --output=rfm_job.out
#SBATCH --error=rfm_job.err
#SBATCH --time=0:10:0
#SBATCH --constraint=(fast)&(fast)
#SBATCH --reservation=tests
#SBATCH --hint=multithread
srun true
JOB
)
eventually COMPLETED recorded "$test" State
export SLURM_TIME_FORMAT=%s
matches "$test\\|COMPLETED\\|0:0\\|[0-9]{10}\\|[0-9]{10}\\|n2" \
  sacct --noheader -X -S "$(date -d yesterday +%F)" -P -j "$test" -o jobid,state,exitcode,start,end,nodelist
matches "$job\\|[0-9]{10}\\|RUNNING\\|n1\\|None" squeue -h -j "$job,$test" -o '%i|%S|%T|%N|%r'
