#!/usr/bin/env bash
# Under PrivateData a coordinator sees their accounts' jobs, past and present, and an operator sees all.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<<'PrivateData=jobs,usage,users,accounts,events
NodeName=n1 CPUs=4
PartitionName=main Nodes=ALL Default=YES'
change() { sacctmgr -iQ "$@" >/dev/null; }
change add account dept,far
change add account team parent=dept
change add user "$U1" account=far
change add user "$U2" account=team,far
inside=$(as "$U2" sbatch --parsable -W -o /dev/null -A team --wrap true)
outside=$(as "$U2" sbatch --parsable -W -o /dev/null -A far --wrap true)

seen() { as "$U1" "$@" | sort | xargs; }
expect_jobs() {
  expect "$1" seen squeue -h -t all -o %i
  expect "$2" seen sacct -anPX -o JobID
}
transactions() { as "$U1" sacctmgr -nP show transactions format=actor | sort -u | xargs; }

expect_jobs '' ''
expect '' transactions
refused 'PrivateData keeps' as "$U1" sacctmgr show event

change add coordinator account=dept names="$U1"
expect_jobs "$inside" "$inside"
as "$U1" sacctmgr -iQ modify user "$U2" where account=team set MaxJobs=1 >/dev/null
expect "$U1" transactions
refused 'Invalid user id' as "$U1" scontrol write batch_script "$inside" -

echo DisableCoordDBD=yes >"$WORK/etc/slurmdbd.conf"
scontrol reconfigure
expect_jobs "$inside" ''

change modify user "$U1" set AdminLevel=Operator
expect_jobs "$inside $outside" "$inside $outside"
expect "$U1 root" transactions
as "$U1" sacctmgr show event >/dev/null
refused 'Invalid user id' as "$U1" scontrol write batch_script "$inside" -

change modify user "$U1" set AdminLevel=Administrator
as "$U1" scontrol write batch_script "$inside" - | grep -q true
