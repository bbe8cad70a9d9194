#!/usr/bin/env bash
# Two clusters in one database: their accounts are the same, they split one pool 70:30, and both use a SharedPool.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"

start_postgres
me=$(id -un)
for name in east west; do
  mkdir "$WORK/$name.etc"
  printf '%s\n' "ClusterName=$name" AccountingStorageEnforce=associations,limits \
    SelectTypeParameters=CR_CPU 'NodeName=n1 CPUs=8' 'PartitionName=main Nodes=ALL Default=YES' >"$WORK/$name.etc/slurm.conf"
  echo "StateStore=$database_uri" >"$WORK/$name.etc/allot.conf"
done
report() { echo "Users of viewer:  (Total of 10 licenses issued;  Total of $1 licenses in use)" >"$WORK/part" && mv "$WORK/part" "$WORK/lmstat"; }
report 0
echo "LicenseServer=flex Command=\"/bin/cat $WORK/lmstat\" Interval=1" >>"$WORK/east.etc/allot.conf"
for name in east west; do
  at_exit allot down --dir "$WORK/$name"
  allot up --config "$WORK/$name.etc/slurm.conf" --dir "$WORK/$name" >/dev/null
done
east() { ALLOT_SOCKET=$WORK/east/run/allot.sock "$@"; }
west() { ALLOT_SOCKET=$WORK/west/run/allot.sock "$@"; }
licence() { scontrol -o show lic "$1" | grep -oE "\<$2=[0-9]+"; }
gated() { submit "${@:2}" --wrap "until [ -e $1.go ]; do sleep 0.05; done"; }

# Accounts. Each edit sees the other cluster's last, and edits at the same moment are all kept.
east sacctmgr -i add account physics >/dev/null
west sacctmgr -i add user "$me" account=physics >/dev/null
eventually $'east|physics\nwest|physics' east sacctmgr -nP show associations user="$me" account=physics format=Cluster,Account
for name in east west; do
  (for number in {1..15}; do "$name" sacctmgr -i add account "$name$number" >/dev/null; done) &
  adders+=($!)
done
for adder in "${adders[@]}"; do wait "$adder"; done
eventually 32 eval 'west sacctmgr -nP show accounts | wc -l'
eventually "$(west sacctmgr -nP show associations format=ID,Cluster,Account)" east sacctmgr -nP show associations format=ID,Cluster,Account
eventually "$(west sacctmgr -nP show transactions)" east sacctmgr -nP show transactions
refused 'is running' east sacctmgr -i delete cluster west

# A limit set in the east binds in the west.
east sacctmgr -i modify user "$me" where cluster=west account=physics set MaxJobs=0 >/dev/null
eventually 0 west sacctmgr -nP show associations cluster=west user="$me" account=physics format=MaxJobs
bound=$(west gated bound -A physics)
eventually AssocMaxJobsLimit west field "$bound" %r
east sacctmgr -i modify user "$me" where cluster=west account=physics set MaxJobs=-1 >/dev/null
eventually RUNNING west field "$bound" %T

# A job outlives an association that the other cluster removes, and a restart without it.
east sacctmgr -i add user "$me" account=east1 >/dev/null
eventually 1 eval "west sacctmgr -nP show associations cluster=west user=$me account=east1 | wc -l"
orphan=$(west gated orphan -A east1)
eventually RUNNING west field "$orphan" %T
east sacctmgr -i delete user "$me" account=east1 >/dev/null
eventually '' west sacctmgr -nP show associations user="$me" account=east1

# 70:30.
east sacctmgr -i add resource solver server=db count=100 cluster=east allowed=70 >/dev/null
west sacctmgr -i add resource solver server=db cluster=west allowed=30 >/dev/null
refused 100 west sacctmgr -i modify resource solver where cluster=west set allowed=31
eventually Total=70 east licence solver@db Total
eventually Total=30 west licence solver@db Total
for part in east:70 west:30; do
  name=${part%:*}
  all=$("$name" gated split -A physics -L "solver@db:${part#*:}")
  more=$("$name" gated split -A physics -L solver@db:1)
  eventually RUNNING "$name" field "$all" %T
  eventually Licenses "$name" field "$more" %r
done
touch split.go
eventually COMPLETED west recorded "$more" State

# A SharedPool. Only the east asks the server, and the west hears what it says.
west sacctmgr -i add resource viewer server=flex count=10 flags=absolute,sharedpool cluster=east,west >/dev/null
eventually Total=10 east licence viewer@flex Total
eventually Total=10 west licence viewer@flex Total
user=$(east gated viewing -A physics -L viewer@flex:8)
eventually RUNNING east field "$user" %T
report 8
eventually LastDeficit=8 west licence viewer@flex LastDeficit
expect LastDeficit=0 east licence viewer@flex LastDeficit
fits=$(west gated viewing -A physics -L viewer@flex:2)
waits=$(west gated never -A physics -L viewer@flex:5)
eventually RUNNING west field "$fits" %T
eventually Licenses west field "$waits" %r
touch viewing.go
report 0
eventually RUNNING west field "$waits" %T

# A cluster that was away catches up.
CLUSTER=$WORK/west crash controller
east sacctmgr -i add account late >/dev/null
CLUSTER=$WORK/west revive
expect late west sacctmgr -nP show accounts late format=Account
touch orphan.go
eventually COMPLETED west recorded "$orphan" State
