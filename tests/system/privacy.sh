#!/usr/bin/env bash
# One user can see that another's job exists, and can neither change it nor read its script.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<'CONF'
NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

job=$(HIDDEN=swordfish as "$U1" sbatch --parsable --wrap 'touch started; sleep 600 # swordfish')
eventually started ls started
expect "$U1" as "$U2" squeue -h -j "$job" -o %u
for verb in hold requeue suspend; do refused 'Access/permission denied' as "$U2" scontrol "$verb" "$job"; done
refused 'Access/permission denied' as "$U2" scancel --signal=USR1 "$job"
refused 'Access/permission denied' as "$U2" scontrol update JobId="$job" Comment=mine
refused 'Access/permission denied' as "$U2" scontrol write batch_script "$job" -
refused 'Access/permission denied' as "$U2" scontrol reconfigure

everything_shown_to() {
  as "$1" scontrol -d show job "$job"
  as "$1" squeue -j "$job" -o %all
  as "$1" sacct -j "$job" -P -o ALL
}
[[ $(everything_shown_to "$U1") == *swordfish* ]] || fail 'the owner cannot see the command line'
[[ $(everything_shown_to "$U2") != *swordfish* ]] || fail "another user can see the script's text"
[[ -z $(as "$U2" grep -rls swordfish "$CLUSTER" || true) ]] || fail "another user can read the job's files"
expect RUNNING field "$job" %T
