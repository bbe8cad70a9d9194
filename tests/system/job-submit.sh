#!/usr/bin/env bash
# job_submit.lua rewrites and refuses what every command asks for, with rights that its user lacks.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

cat >"$WORK/etc/job_submit.lua" <<'LUA'
function slurm_job_submit(job, partitions, uid)
  if job.time_limit == slurm.NO_VAL then
    slurm.log_user("Give a time limit.\n\tNone of %s has a default.", partitions.root and "all" or "yours")
    return slurm.ESLURM_MISSING_TIME_LIMIT
  end
  if job.time_limit <= partitions.short.max_time then
    job.partition = "short"
    slurm.log_user("Sent to short.")
  end
  if job.name == "review" then job.priority = 0 end
  if job.name == "only-one" then
    for _, other in pairs(slurm.jobs) do
      if other.name == job.name then return slurm.ESLURM_ACCOUNTING_POLICY end
    end
  end
  if job.script then job.environment.SITE = next(slurm.reservations) end
  job.admin_comment = "from " .. job.user_name
  return slurm.SUCCESS
end

function slurm_job_modify(patch, job, partitions, uid)
  if patch.partition and job.partition == "short" and uid ~= 0 then
    slurm.log_user("Job %d stays.", job.job_id)
    return slurm.ESLURM_ACCESS_DENIED
  end
  patch.admin_comment = "changed"
  return slurm.SUCCESS
end
LUA
start_cluster <<<'JobSubmitPlugins=lua
PrivateData=jobs
NodeName=n[1-2] CPUs=4
PartitionName=main Nodes=ALL Default=YES
PartitionName=short Nodes=ALL MaxTime=10
PartitionName=root Nodes=ALL RootOnly=YES'
scontrol create reservation ReservationName=later StartTime=now+7days Duration=10 Users=root Nodes=n1 >/dev/null
said() { "$@" 2>&1 || true; }
admin_comment() { scontrol show job "$1" | sed -n 's/ *AdminComment=\(.*[^ ]\) *$/\1/p'; }

expect $'sbatch: error: Give a time limit.\nsbatch: error: \tNone of yours has a default.
sbatch: error: Batch job submission failed: Time limit specification required, but not provided' \
  said as "$U1" sbatch --wrap true
refused 'srun: error: Give a time limit.' as "$U1" srun true
refused 'salloc: error: Give a time limit.' as "$U1" salloc true
refused 'None of all has' sbatch --test-only --wrap true
expect '' squeue -h -t all

# shellcheck disable=SC2016
expect $'sbatch: Sent to short.\n1' said as "$U1" sbatch --parsable -W -t 5 -o out --wrap 'echo $SITE $SLURM_JOB_PARTITION'
expect 'later short' cat out
expect "from $U1" admin_comment 1
expect $'srun: Sent to short.\nshort' said as "$U1" srun -Q -t 5 printenv SLURM_JOB_PARTITION
job=$(as "$U1" sbatch --parsable -H -t 60 : -t 5 --wrap true 2>/dev/null)
expect 'main' field "$job+0" %P
expect 'short' field "$job+1" %P

# The script's rights are not its user's.
refused 'only an operator' as "$U1" sbatch -t 60 --nice=-1 --wrap true
refused 'Access/permission denied' as "$U1" scontrol update JobId="$job+0" AdminComment=mine
held=$(as "$U1" sbatch --parsable -t 60 -J review --wrap true)
expect JobHeldAdmin field "$held" %r
refused 'an administrator holds the job' as "$U1" scontrol release "$held"

# It sees the jobs that PrivateData hides.
as "$U1" sbatch -H -t 60 -J only-one --wrap true >/dev/null
refused 'Job violates accounting/QOS policy' as "$U2" sbatch -t 60 -J only-one --wrap true

# Each job of an update has its own ruling.
refused "Job $((job + 1)) stays." as "$U1" scontrol update JobId="$job+1,$held" Partition=main
expect 'short' field "$job+1" %P
expect changed admin_comment "$held"
refused 'Access/permission denied' as "$U2" scontrol update JobId="$held" Comment=mine

sed -i /JobSubmitPlugins/d "$CONFIG"
scontrol reconfigure
as "$U1" sbatch -W --wrap true >/dev/null
