#!/usr/bin/env bash
# Old jobs are archived and purged, by slurmdbd.conf and by sacctmgr, and come back as they were.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

DATABASE=$WORK/etc/slurmdbd.conf
printf 'ArchiveJobs=yes\nArchiveDir=%s\n' "$WORK/site" >"$DATABASE"
start_cluster <<'CONF'
ClusterName=lab
MinJobAge=1
NodeName=n1 CPUs=4 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES
CONF

jobs_shown() { sacct -nP -j "1,2,$held" -o JobID,JobName,State,Start,End,AllocTRES; }
ids() { sacct -nPX -j "1,2,$held" -o JobID | paste -sd ' '; }
usage() { sreport -nP job SizesByAccount grouping=2 PrintJobCount start=now-2hours end=now+2hours; }
setting() { sacctmgr show config | sed -n "s/^$1 *= //p"; }

submit --wrap 'srun true' >/dev/null
submit -a 1-2 --wrap false >/dev/null
held=$(submit -H --wrap true)
eventually "$held" squeue -h -t all -o %i
before=$(jobs_shown)
used=$(usage)

expect NONE setting PurgeJobAfter
expect "$CLUSTER/state/archive" setting ArchiveDir
[[ $(scontrol show config) != *Archive* ]] || fail "scontrol shows slurmdbd.conf's keys"
refused 'permission denied' as "$U1" sacctmgr -i archive dump PurgeJobAfter=1
refused 'permission denied' as "$U1" sacctmgr archive load File=any
refused 'months, days or hours' sacctmgr -i archive dump PurgeJobAfter=1year
refused 'not supported' sacctmgr -i archive dump Script=/bin/true
refused 'not supported' sacctmgr archive load Insert=anything
refused 'nothing was purged' sacctmgr -i archive dump PurgeStepAfter=0hours Directory=old
refused 'Unknown option' sacctmgr -i archive dump Job=yes
expect $' Records purged: 0\n Records archived: 0' sacctmgr -i archive dump PurgeJobAfter=1hours

# The controller moves to a zone whose next hour begins in a few seconds.
echo PurgeJobAfter=0hours >>"$DATABASE"
crash controller
offset=$((($(date +%s) + 3) % 3600))
TZ=ZONE+0:$((offset / 60)):$((offset % 60)) revive
expect '0 hours' setting PurgeJobAfter
eventually "$held" ids
expect "$used" usage
[[ ! -e $WORK/site ]] || fail "a local cluster used the site's ArchiveDir"
archives=("$CLUSTER"/state/archive/*)
[[ ${#archives[@]} == 1 && ${archives[0]} == */lab_job_archive_* ]] || fail "the archives are ${archives[*]}"
expect 600 stat -c %a "${archives[0]}"

expect $' Records loaded: 3\n Records already there: 0' sacctmgr archive load File="${archives[0]}"
expect $' Records loaded: 0\n Records already there: 3' sacctmgr archive load "${archives[0]}"
expect "$before" jobs_shown
expect "$used" usage

dump=(sacctmgr archive dump Steps PurgeStepAfter=0hours Directory=old)
refused "cannot archive in $PWD/old: No such file" "${dump[@]}" <<<y
mkdir old
"${dump[@]}" <<<n >/dev/null
expect "$before" jobs_shown
expect " Records purged: 4
 Records archived: 4
 Files in $PWD/old: 2" sacctmgr -i "${dump[@]:1}"
expect "$held" ids
head -c 10000 old/lab_job_* >short
refused 'it is damaged' sacctmgr archive load File=short
for file in old/*; do sacctmgr -Q archive load File="$file"; done
expect "$before" jobs_shown

echo DisableArchiveCommands=yes >"$DATABASE"
scontrol reconfigure
refused DisableArchiveCommands sacctmgr -i archive dump
