#!/usr/bin/env bash
# Whatever job_submit.lua does, the job is refused with its line, and the cluster goes on.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

script=$WORK/etc/job_submit.lua
mkfifo gate
cat >"$script" <<LUA
function slurm_job_submit(job)
  if job.name == "loop" then while true do pcall(function() while true do end end) end end
  if job.name == "match" then ("a"):rep(60):find(("a*"):rep(30) .. "b") end
  if job.name == "command" then os.execute("echo \$\$ >$PWD/command; exec sleep 600") end
  if job.name == "memory" then local _ = ("x"):rep(1 << 30) end
  if job.name == "signal" then os.execute("kill -KILL \$PPID") end
  if job.name == "gate" then os.execute("echo \$PPID >$PWD/entered; read go <$PWD/gate") end
  return slurm.SUCCESS
end
LUA
echo JobSubmitTimeout=1 >"$WORK/etc/allot.conf"
start_cluster <<<'JobSubmitPlugins=lua
NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'

refused 'job_submit.lua:2: it ran for more than 1 s' submit -J loop --wrap true
refused 'job_submit.lua:3: it ran for more than 1 s' submit -J match --wrap true
refused 'job_submit.lua:4: it ran for more than 1 s' submit -J command --wrap true
eventually dead life "$(cat command)"

sed -i s/JobSubmitTimeout=1/JobSubmitTimeout=20/ "$WORK/etc/allot.conf"
scontrol reconfigure
refused 'job_submit.lua:5: it needs more than 64 MiB' submit -J memory --wrap true
refused 'job_submit.lua: its process was killed by signal' submit -J signal --wrap true
expect '' squeue -h -t all

# While the script is stuck, jobs start and end. The request outlasts a controller, and makes one job.
held=$(submit -H --wrap true)
submit -J gate --wrap true >gated &
eventually '' test -s entered
scontrol release "$held"
eventually COMPLETED recorded "$held" State
first=$(cat entered)
rm entered
crash controller
eventually dead life "$first"
revive
eventually '' test -s entered
echo >gate
wait $!
expect "$(cat gated)" squeue -h -t all -n gate -o %i

# An edit counts from the next request, and so does its repair.
echo 'function slurm_job_submit(' >"$script"
refused 'job_submit.lua:2: ' submit --wrap true
rm "$script"
refused 'job_submit.lua: No such file' submit --wrap true
echo 'function slurm_job_submit(job) job.name = "mended" end' >"$script"
expect mended field "$(submit -H --wrap true)" %j
