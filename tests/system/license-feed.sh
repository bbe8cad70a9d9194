#!/usr/bin/env bash
# The controller runs a licence server's command, schedules by its count, and keeps that when the report fails.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

# The command is whatever `next` says. It notes its environment, its arguments and each run.
cat >"$WORK/etc/lmutil" <<SCRIPT
#!/bin/sh
cd $PWD
echo "\$#:\$2:\$SECRET" >>runs
. ./next
SCRIPT
chmod +x "$WORK/etc/lmutil"
next() { echo "$1" >next.new && mv next.new next; }
in_use() { next "echo 'Users of Solver:  (Total of 100 licenses issued;  Total of $1 licenses in use)'"; }
cat >"$WORK/etc/allot.conf" <<CONF
LicenseServer=flex Command="$WORK/etc/lmutil lmstat '-c a;b'" Interval=1 Timeout=2
LicenseServer=gone Command=$WORK/etc/absent
LicenseServer=rlm Command="/bin/cat $SOURCE_DIR/tests/unit/licenses/reports/rlmstat.txt" Interval=1
CONF
in_use 30
SECRET=leaked start_cluster <<<'ClusterName=lab
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'
shown() { scontrol show lic "$1" | grep -oE "\b($2)=[^ ]*" | xargs; }
solver() { shown solver@flex 'Free|LastConsumed|LastDeficit|Feed|StaleCause'; }
transactions() { sacctmgr -nP show transactions | wc -l; }

sacctmgr -i add resource solver server=flex count=100 flags=absolute cluster=lab allowed=80 >/dev/null
sacctmgr -i add resource render,absent server=rlm count=50 cluster=lab allowed=100 >/dev/null
before=$(transactions)
eventually 'Free=70 LastConsumed=30 LastDeficit=10 Feed=current' solver
eventually 'Free=35 Feed=current' shown render@rlm 'Free|Feed'
eventually 1 grep -c 'absent@rlm keeps LastConsumed=0' "$CLUSTER/log/controller.log"
expect 'Feed=stale CountAge=None StaleCause=missing' shown absent@rlm 'Feed|CountAge|StaleCause'
expect 1 grep -c 'a local cluster does not run .*/absent' "$CLUSTER/log/controller.log"
expect '2:-c a;b:' sort -u runs
job=$(submit -L solver@flex:75 --wrap 'sleep 600')
eventually Licenses field "$job" %r

stale='Free=70 LastConsumed=30 LastDeficit=10 Feed=stale StaleCause='
next 'echo Segmentation fault'
eventually "${stale}unreadable" solver
next 'exec yes'
eventually "${stale}missing" solver
# shellcheck disable=SC2016
next 'echo $$ >>hung; exec sleep 600'
eventually "${stale}late" solver
expect dead life "$(head -1 hung)"

# A controller that stops takes its command with it, and the next one knows that the count is stale.
since=$(shown solver@flex StaleSince)
eventually '' awk 'END { exit NR < 2 }' hung
kill "$(pid_of controller)"
eventually dead life "$(pid_of controller)"
expect dead life "$(tail -1 hung)"
revive
expect "${stale}late" solver
expect "$since" shown solver@flex StaleSince
why=$(allot why "$job")
[[ $why == *'solver@flex is stale, because its report is late: '*'timed out after 2 s'*'count: 30 in use'* ]] ||
  fail "$why"
[[ $(allot why --json "$job" | tr -d ' \n') == *'"stale_licenses":[{"name":"solver@flex"'*'"cause":"late"'* ]] ||
  fail 'the JSON does not say that it is stale'

in_use 20
eventually RUNNING field "$job" %T
eventually 'Free=5 LastConsumed=20 LastDeficit=0 Feed=current' solver
expect "$before" transactions

store_setting >"$WORK/etc/allot.conf"
scontrol reconfigure
expect 'Free=5 LastConsumed=20 LastDeficit=0' solver
