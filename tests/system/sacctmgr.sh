#!/usr/bin/env bash
# sacctmgr asks before it commits, reads commands and dumps, keeps what it did across a crash, and says who did it.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
start_cluster <<<'ClusterName=lab
NodeName=n[1-2] CPUs=2 RealMemory=1024
PartitionName=main Nodes=ALL Default=YES'

list() { sacctmgr -nP show "$@"; }
last() { "$@" | tail -n 1; }

expect ' Changes Discarded' last sacctmgr add account no <<<n
refused 'nothing was changed' sacctmgr add account silent </dev/null
refused readonly sacctmgr -r -i add account frozen
sacctmgr add account sci <<<y >/dev/null
expect '' sacctmgr -Qi add user ada account=sci maxjobs=4
expect $'root\nsci' list account format=account
refused 'Nothing new added' sacctmgr -i add account sci

sacctmgr -i >said <<'END' && fail 'a bad command went unnoticed'
modify account sci set description="Two Words"
nonsense
modify user ada set maxjobs=2
quit
delete user ada
END
crash controller
revive
expect 'two words|2' list account sci withassoc user=ada format=description,maxjobs
expect "$(id -un)|MaxJobs=2 (was 4)" list transactions action='Modify Associations' user=ada format=actor,info

expect $'Account Descr \n------- ----- \n    sci two + ' sacctmgr show account sci format=account%7,description%-5
expect 'lab|2|n[1-2]|cpu=4,mem=2G,node=2' list cluster format=cluster,nodecount,nodenames,tres
expect 'ada|2|' list assoc user=ada format=user,maxjobs,maxtrespu
expect 'mem||2' list tres type=mem
expect '||ada|User does not have a uid' list problems user=ada
expect 'Runaway Jobs: No runaway jobs found on cluster lab' sacctmgr show runawayjobs
expect 'ClusterName            = lab' grep ClusterName <(sacctmgr show config)
refused 'not supported' sacctmgr clear stats

sacctmgr -Q dump lab
sacctmgr -Qi add account extra
sacctmgr -Qi load lab.cfg clean=account
expect "$(<lab.cfg)" sacctmgr dump lab file=/dev/stdout
echo 'User - bob:MaxJobs=few' >>lab.cfg
refused 'lab.cfg: line 9: Invalid value in MaxJobs=few' sacctmgr -i load lab.cfg
