#!/usr/bin/env bash
# What Nextflow, Cromwell, Toil, batchtools and clustermq send, and what they read from the replies.
# shellcheck source=tests/system/tools/lib.sh
source "$(dirname "$0")/tools/lib.sh"

# Nextflow
cat >.command.run <<'JOB'
#!/bin/bash
#SBATCH -J nf-align_(1)
#SBATCH -o .command.log
#SBATCH --no-requeue
#SBATCH --signal B:USR2@30
#SBATCH -c 2
#SBATCH -t 01:00:00
#SBATCH --mem 1024M
#SBATCH -p batch
#SBATCH -A science
exec sleep 600
JOB
job=$(announced .command.run)
array=$(sed '1a#SBATCH --array 0-1' .command.run | announced)
running=$(printf '%s R\n' "$job" "${array}_0" "${array}_1" | sort)
eventually "$running" sorted squeue --noheader -o '%i %t' -t all -p batch -u "$U1"
expect "$running" sorted squeue --noheader -o '%i %t' -t all --only-job-state
scancel "$job" "${array}_0" "${array}_1"
eventually "${running//R/CA}" sorted squeue --noheader -o '%i %t' -t all -u "$U1"

# Cromwell asks only whether squeue succeeds.
job=$(announced -J cromwell_1_hello -D "$PWD" -o stdout -e stderr -t 600 -p batch -n 2 --mem-per-cpu=100 \
  --wrap 'echo hello; exec sleep 600')
eventually hello cat stdout
squeue -j "$job" >/dev/null
refused 'Invalid job id specified' squeue -j 9999
scancel "$job"

# Toil
expect 'PARTITION GRES TIMELIMIT PRIO_TIER CPUS MEMORY
batch* (null) 1-00:00:00 1 4 4000
gpu gpu:a100:4 8:00:00 1 8 16000' sinfo -a -o '%P %G %l %p %c %m'
toil=(--signal=B:INT@30 '--export=ALL,OMP_NUM_THREADS=1' --qos=normal --time=0:3600 --mem=100 --cpus-per-task=1
  -o toil.out -e toil.err)
failed=$(announced -J toil_job_1 "${toil[@]}" --partition=batch --wrap='exec sh -c "exit 3"')
job=$(announced -J toil_job_2 "${toil[@]}" --partition=gpu --gres=gpu:1 --wrap='exec sleep 600')
eventually "$failed|FAILED|3:0
$failed.batch|FAILED|3:0
$job|RUNNING|0:0
$job.batch|RUNNING|0:0" sacct -n -j "$failed,$job" --format JobIDRaw,State,ExitCode -P \
  -S "$(date -d yesterday +%FT%T)" -E "$(date -d tomorrow +%FT%T)"
expect 1:00:00 field "$job" %l
eventually "$job" squeue -h -o %i
matches "$job R [0-9]+:[0-9]{2}" squeue -h --format '%i %t %M'
matches "JobId=$failed .* JobState=FAILED .* ExitCode=3:0.*" scontrol show job "$failed"
records() { scontrol show job | awk -v RS= '{ print $1 }' | grep -xE "JobId=($failed|$job)"; }
expect "JobId=$failed"$'\n'"JobId=$job" records
scancel "$job"
eventually '' squeue -h

# batchtools and clustermq submit arrays. batchtools lists their tasks one by one.
array=$(announced <<'JOB'
#!/bin/sh
#SBATCH --job-name=cmq7000
#SBATCH --output=/dev/null
#SBATCH --error=/dev/null
#SBATCH --mem-per-cpu=4000
#SBATCH --array=1-3
#SBATCH --cpus-per-task=1
exec sleep 600
JOB
)
tasks() { squeue --user="$U1" --states="$1" --noheader --format=%i -r --clusters=lab | sort; }
eventually "${array}_1"$'\n'"${array}_2" tasks R,S,CG,RS,SI,SO,ST
expect "${array}_3" tasks PD,CF,RF,RH,RQ,SE
scancel --clusters=lab "${array}_3"
expect '' tasks PD
scancel --name cmq7000
eventually '' squeue -h
