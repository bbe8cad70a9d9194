#!/usr/bin/env bash
# With PrivateData a user sees their own jobs and nothing of anyone else's, by any command.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<'CONF'
PrivateData=jobs
NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES
CONF

running=$(as "$U1" sbatch --parsable -J secret --wrap 'sleep 600')
array=$(as "$U1" sbatch --parsable -J secret --array=1-3 --wrap true)
own=$(as "$U2" sbatch --parsable -J mine --wrap true)
eventually RUNNING field "$running" %T

expect "$own" as "$U2" squeue -h -o %i
expect "$own" as "$U2" sacct -naXP -o JobID
expect '' as "$U2" squeue -h -u "$U1"
expect '' as "$U2" sacct -n -u "$U1"
expect '' as "$U2" sacct -n -j "$running,$array"
expect '' as "$U2" sprio -h -u "$U1"
expect '' as "$U2" squeue -h -s
[[ $(as "$U2" scontrol show job) != *secret* ]] || fail "scontrol shows another user's job"
for job in "$running" "$array" "${array}_2"; do
  refused 'Invalid job id specified' as "$U2" squeue -j "$job"
  refused 'Invalid job id specified' as "$U2" scontrol show job "$job"
done

# A refusal names no job that the caller did not, and does not tell whether a filter matched.
[[ -z $(as "$U2" scancel -u "$U1" 2>&1) ]] || fail "scancel names another user's jobs"
for name in secret wrong; do refused 'Access/permission denied' as "$U2" scancel -n "$name" "$running"; done

expect $'secret\nsecret\nmine' squeue -h -S i -o %j
expect secret as "$U1" sacct -nXP -j "$running" -o JobName
expect 'main n1' as "$U2" sinfo -h -o '%R %N'

hide() {
  sed -i "s/^PrivateData=.*/PrivateData=$1/" "$CONFIG"
  scontrol reconfigure
}

hide nodes
refused 'Access/permission denied' as "$U2" sinfo
refused 'Access/permission denied' as "$U2" scontrol show node n1
expect "$running" as "$U2" squeue -h -w n1 -o %i
[[ $(as "$U2" scontrol show partition) == PartitionName=main* ]] || fail 'partitions are hidden with the nodes'
expect 'main n1' sinfo -h -o '%R %N'

hide partitions
refused 'Access/permission denied' as "$U2" sinfo
refused 'Access/permission denied' as "$U2" scontrol show partition main
node=$(as "$U2" scontrol show node n1)
[[ $node == NodeName=n1* && $node != *main* ]] || fail "a node is shown as: $node"

# slurmdbd.conf hides history, and leaves the queue open.
echo PrivateData=jobs >"$WORK/etc/slurmdbd.conf"
hide none
expect secret as "$U2" squeue -h -j "$running" -o %j
expect "$own" as "$U2" sacct -naXP -o JobID
