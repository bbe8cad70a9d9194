#!/usr/bin/env bash
# `allot simulate` in both its forms, the second on what a real cluster's sacct prints.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

cat >small.swf <<'END'
; MaxProcs: 8
1  0 -1 100 4 -1 -1 4 120 -1 1 7 -1 -1 -1 -1 -1 -1
2 10 -1  50 8 -1 -1 8  60 -1 1 8 -1 -1 -1 -1 -1 -1
3 20 -1  30 2 -1 -1 2  60 -1 1 7 -1 -1 -1 -1 -1 -1
END
gzip -k small.swf
figures='"jobs":3,"mean_wait":30.0,"p99_wait":90,"max_wait":90,"mean_bounded_slowdown":1.6,"utilisation":0.7167'
expect '{"policy":"easy","processors":8,'"$figures"',"skipped":0,"skipped_by_cause":{}}' \
  allot simulate small.swf.gz --policy easy --schedule easy.csv --json 2>errors
expect $'job,submit,start,end,cpus\n1,0,0,100,4\n2,10,100,150,8\n3,20,20,50,2' cat easy.csv
expect '' cat errors
allot simulate - --policy fcfs <small.swf | grep -E '^Longest wait +00:02:10$' >/dev/null
script -qec 'allot simulate small.swf --policy easy' /dev/null </dev/null | grep 'Replaying under easy' >/dev/null

refused 'give either --policy or --config' allot simulate small.swf
refused 'would overwrite small.swf' allot simulate small.swf --policy easy --schedule ./small.swf
refused 'No space left on device' allot simulate small.swf --policy easy --schedule /dev/full
refused 'gone.swf: No such file or directory' allot simulate gone.swf --policy easy
refused 'give the machine'\''s size with --procs' allot simulate <(tail -n 3 small.swf) --policy easy

printf '%s\n' 'NodeName=g1 CPUs=2 Gres=gpu:2' 'PartitionName=main Nodes=ALL Default=YES' >gpu.conf
printf '%s\n' 'JobID|Submit|ElapsedRaw|TimelimitRaw|Partition|ReqTRES' '1|1000|60|5|main|cpu=1' >plain
allot simulate plain --config gpu.conf 2>&1 | grep 'AccountingStorageTRES lists gres/gpu' >/dev/null
sed 's|cpu=1|&,gres/gpu=1|' plain | allot simulate - --config gpu.conf 2>errors >/dev/null
expect '' sed -n /AccountingStorageTRES/p errors

printf '%s\n' "Cluster - 'old'" "Parent - 'root'" "Account - 'lab'" "Parent - 'lab'" \
  "User - 'ann':DefaultAccount='lab'" >free.dump
sed "s/^User.*/&:MaxJobs=1/" free.dump >tight.dump
printf '%s\n' 'AccountingStorageType=accounting_storage/slurmdbd' 'AccountingStorageEnforce=limits' \
  'NodeName=n1 CPUs=2 RealMemory=100' 'PartitionName=main Nodes=ALL Default=YES' >strict.conf
printf '%s\n' 'JobID|User|Submit|ElapsedRaw|ReqTRES' {1,2}'|ann|1000|1800|cpu=1,mem=1M' >pair
allot simulate pair --config strict.conf --accounts free.dump --config strict.conf --accounts tight.dump >report 2>errors
grep -E '^Longest wait +00:00:00 +00:30:00' report >/dev/null
grep -E '^lab +A +2 .* 1\.0 +100\.0%$' report >/dev/null
allot simulate pair --config strict.conf 2>&1 | grep 'without --accounts there are none' >/dev/null
refused 'pair: ' allot simulate pair --config strict.conf --accounts pair
refused 'once for each --config' allot simulate pair --config strict.conf --accounts a --accounts b

start_cluster <<<'NodeName=n1 CPUs=2 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES
PartitionName=debug Nodes=ALL'
array=$(submit --array 1-2 -c 2 --mem 100 -t 5 --wrap true)
job=$(submit -p debug --mem 100 --wrap true)
for id in "${array}_1" "${array}_2" "$job"; do eventually COMPLETED recorded "$id" State; done
sacct --parsable2 -j "$array,$job" -o JobID,User,Partition,State,Submit,Start,End,Timelimit,ReqTRES >history
grep -v debug "$CONFIG" >merged.conf

allot simulate history --config "$CONFIG" --config merged.conf --schedule both.csv >report
grep -E '^Rows skipped: job step \(3\)' report >/dev/null
grep -E '^Jobs run +3 +2 +-1$' report >/dev/null
grep -E "^  1 refused, first job $job: Invalid partition" report >/dev/null
expect 'debug,merged.conf,refused' grep -o 'debug,merged.conf,[a-z]*' both.csv
allot simulate history --config merged.conf --move debug=main --json | grep -F '"jobs":3,"refused":0' >/dev/null
