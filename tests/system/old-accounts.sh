#!/usr/bin/env bash
# A controller takes over a stored registry, its usage and its history. The files in tests/data/schema-3 came from a
# real cluster, and must never be regenerated.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root # The jobs are root's.

start_old_cluster schema-3

expect 'physics|science|cpu=2' sacctmgr -nP show assoc account=physics user= format=Account,ParentName,GrpTRES
expect 'high|10|01:00:00' sacctmgr -nP show qos high format=Name,Priority,MaxWall
expect 'Modify Resource|solver@flex' sacctmgr -nP show transactions action=modify format=Action,Where
expect 'n2|DRAIN|fan' sacctmgr -nP show event All_Time format=NodeName,State,Reason
[[ $(scontrol show lic) == *'Total=80 Used=0 Free=70'* ]] || fail 'the pool is not as it was left'
[[ $(sshare -nP -o Account,RawUsage) == *'science|60'* ]] || fail 'usage is not as it was left'
expect 'physics|high|*optics|billing=20,cpu=2,mem=1000M,node=1' recorded 1 Account,QOS,WCKey,AllocTRES

report() { sreport -nP -t seconds "$@" start=2026-12-31 end=2027-01-01; }
expect $'root||9\nscience||9\nphysics||9\nphysics|root|9' \
  report -T license/solver@flex cluster AccountUtilizationByUser format=Account,Login,Used
expect 'class|6' report reservation Utilization format=Name,Allocated

eventually AssocGrpCpuLimit field 2 %r
scontrol update NodeName=n2 State=RESUME
sacctmgr -iQ modify account physics set GrpTRES=cpu=3
eventually COMPLETED recorded 2 State
