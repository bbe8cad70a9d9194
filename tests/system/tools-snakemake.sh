#!/usr/bin/env bash
# What Snakemake 7 and the Slurm plugin of later releases send, and what they read from the replies.
# shellcheck source=tests/system/tools/lib.sh
source "$(dirname "$0")/tools/lib.sh"

# Both first look for an account and a partition.
expect science words sacctmgr -n -s list user "$U1" format=account%20
expect science words sacctmgr -n -s list user "$U1" format=account%256
expect science words sshare -U --format Account%256 --noheader
expect $'PARTITION\nbatch*\ngpu' sinfo -o %P
settings() { scontrol show config | grep -E '^(MaxArraySize|MinJobAge) '; }
expect 'MaxArraySize = 1001 MinJobAge = 300 sec' words settings
only_pairs scontrol show partition

as "$U1" mkdir logs
job=$(announced -J rule -o "$PWD/logs/%j.log" --export=ALL -A science -p batch -t 5 --mem 200 --cpus-per-task=2 \
  -D "$PWD" --wrap='srun -n1 --cpu-bind=q echo made')
eventually "$job|COMPLETED
$job.batch|COMPLETED
$job.0|COMPLETED" sacct -P -n --format=JobIdRaw,State -j "$job"
expect made cat "logs/$job.log"
matches '.* JobState=COMPLETED .*' scontrol show jobid -dd "$job"
matches '( +science ?'$'\n''?)+' sacct -nu "$U1" -o Account%20
matches ' {249}science .*' sacct -nu "$U1" -o Account%256

# The plugin finds its jobs by their name.
run=0b0e1c2d-run
common=(--parsable --job-name "$run" --output "$PWD/logs/%j.log" --export=ALL --comment 'rule_a_wildcards_x y'
  -A science -t 5 -D "$PWD")
reply=$(both sbatch "${common[@]}" -p batch --clusters lab -C fast --qos normal --mem 100 --nodes 1 --ntasks 1 \
  --requeue --exclude n1 --wrap='exit 1')
[[ $reply =~ ^([0-9]+)';lab'$ ]] || fail "sbatch said '$reply'"
failed=${BASH_REMATCH[1]}
command scontrol create reservation=class users="$U1" nodes=g1 start=now duration=60 >/dev/null
script=$'#!/bin/sh\nsrun -n1 --cpu-bind=q sleep 600'
# shellcheck disable=SC2016 # Only the user who makes a pipe may open it again by name.
running=$(as "$U1" sh -c 'echo "$0" | sbatch "$@"' "$script" "${common[@]}" -p gpu --mem-per-cpu 100 \
  --ntasks-per-gpu 1 --gpus 2 --reservation class /dev/stdin)
array=$(sbatch "${common[@]}" -p gpu --ntasks-per-node 1 --gres gpu:1 --array 1-2 --hold --wrap=true)

eventually "$failed|FAILED
$running|RUNNING
$array|PENDING" sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State \
  --starttime "$(date -d '1 hour ago' +%Y-%m-%dT%H:00)" --endtime now --name "$run" -j "$failed,$running,$array"
matches "$failed\\|FAILED"$'\n'"$running\\|RUNNING.*" sacct -X --parsable2 --clusters all --noheader \
  --format=JobIdRaw,State --starttime "$(date -d '1 hour ago' +%Y-%m-%dT%H:00)" --endtime now+1minute --name "$run"
expect "$(printf '%s\n' "$failed|FAILED" "$running|RUNNING" "${array}_[1-2]|PENDING" | sort)" \
  sorted squeue --format='%i|%T' --states=all --noheader --name "$run"
matches 'n2 {255}' sacct -j "$failed" -n -X -o nodelist%-256
matches ' *(None )?' sacct -j "$failed.batch" --format=Reason --noheader
time='[0-9:.]+'
matches "$failed\\|$run\\|[^|]*\\|$time\\|$time\\|1\\|1\\|\\|100M
$failed.batch\\|batch\\|\\|$time\\|$time\\|1\\|1\\|[0-9.KM]*\\|
.*" sacct --name="$run" --parsable2 --noheader \
  --format=JobID,JobName,Comment,Elapsed,TotalCPU,NNodes,NCPUS,MaxRSS,ReqMem
expect '' both scancel "$failed" "$running" "$array" --clusters=all
eventually '' squeue -h
