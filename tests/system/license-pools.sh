#!/usr/bin/env bash
# sacctmgr's resources: the Licenses Guide's flags, the settings of slurmdbd.conf, and the refusals.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<<'ClusterName=lab
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'
admin() { sacctmgr -i "$@" >/dev/null; }
shares() { sacctmgr -nP show resource "$1" withclusters format=count,allocated,cluster,allowed,flags | xargs; }
shown() { scontrol show lic "$1" | grep -oE "\b($2)=[^ ]*" | xargs; }
admin add cluster annex

admin add resource FooBar count=100 flags=absolute cluster=lab allowed=80
expect '      Name     Server     Type  Count LastConsumed Allocated ServerType                Flags
---------- ---------- -------- ------ ------------ --------- ---------- --------------------
    foobar    slurmdb  License    100            0        80                        Absolute' \
  sed 's/ *$//' <(sacctmgr show resource)
admin update resource foobar set lastconsumed=30
expect 'LicenseName=foobar@slurmdb
    Total=80 Used=0 Free=70 Reserved=0 Remote=yes
    LastConsumed=30 LastDeficit=10 LastUpdate=TIME' sed -E 's/[0-9-]{10}T[0-9:]{8}/TIME/' <(scontrol show lic foobar@slurmdb)
admin update resource foobar set lastconsumed=20
expect 'Free=80 LastDeficit=0' shown foobar@slurmdb 'Free|LastDeficit'
expect 3 grep -c Resource <(sacctmgr -nP show transactions format=action)

refused 'add up to 101, and the pool has 100' admin add resource foobar cluster=annex allowed=21
refused 'add up to 80, and the pool has 79' admin modify resource foobar set count=79
refused 'no cluster "mars"' admin add resource foobar cluster=mars allowed=1
refused 'sacctmgr modify' admin add resource foobar count=7 cluster=annex allowed=1
refused 'lab already has Allowed=80' admin add resource foobar cluster=lab,annex allowed=10
refused 'needs a Count' admin add resource new
refused 'needs Allowed' admin add resource new count=1 cluster=lab
refused 'needs Clusters' admin add resource new count=1 allowed=1
refused 'whole number' admin add resource new count=-1
refused 'letters, digits' admin add resource a:b count=1
refused 'Unknown option' admin add resource new count=1 colour=red
refused 'Absolute or SharedPool' admin add resource new count=1 flags=relative
refused 'Nothing modified' sacctmgr -i modify resource other set count=1
refused 'No conditions' admin delete resource
refused 'denied' as "$U1" sacctmgr -i modify resource foobar set lastconsumed=0
expect '100|80|lab|80|Absolute' as "$U1" sacctmgr -nP show resource withclusters format=count,allocated,cluster,allowed,flags
admin modify resource foobar set flags-=absolute count=50
expect 'Total=40' shown foobar@slurmdb Total

admin add resource pool count=10 flags=absolute,sharedpool cluster=lab,annex
refused 'all of a SharedPool or none' admin modify resource pool cluster=annex set allowed=9
refused 'all of a SharedPool or none' admin modify resource foobar set flags+=sharedpool
refused 'add up to 20' admin modify resource pool set flags-=sharedpool
admin modify resource pool cluster=annex set allowed=0
admin modify resource pool set count=12 lastconsumed=5
expect '12|12|annex|0|Absolute,SharedPool 12|12|lab|12|Absolute,SharedPool' shares pool
expect 'Total=12 Free=7' shown pool@slurmdb 'Total|Free'
admin delete cluster annex
expect '12|12|lab|12|Absolute,SharedPool' shares pool

printf 'AllResourcesAbsolute=yes\nParameters=PreserveCaseResource\n' >"$WORK/etc/slurmdbd.conf"
scontrol reconfigure 2>/dev/null
admin add resource CAD,Cad count=500 cluster=lab allowed=300
expect '500|300|lab|300|Absolute' shares CAD
expect 'Total=300' shown Cad@slurmdb Total
refused 'Invalid license specification' sbatch -L cad@slurmdb --wrap true
job=$(submit -L CAD@slurmdb:300 --wrap true)
eventually COMPLETED recorded "$job" State
