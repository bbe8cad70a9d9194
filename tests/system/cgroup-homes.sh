#!/bin/bash
# Where an agent puts its jobs' cgroups: in its own, in systemd's unit for jobs, or in one that a user was given.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/cgroups/lib.sh
source "$SOURCE_DIR/tests/system/cgroups/lib.sh"

# The cgroups that this test was started in: one on v2, where an agent may already have moved it to a leaf.
mapfile -t starts < <({ cgroup_of $$ memory && cgroup_of $$ freezer; } | sed 's|/allot-daemons$||' | uniq)

# start_job [USER]: sets job, and the pids of its script and its allot-step.
start_job() {
  rm -f pids
  # shellcheck disable=SC2016 # The job expands them.
  job=$(as "${1:-root}" sbatch --parsable -o /dev/null --wrap 'echo $$ $PPID >pids; exec sleep 600')
  eventually 1 grep -c . pids
  read -r script step <pids
}

# job_home: the cgroup that holds the job's.
job_home() { dirname "$(dirname "$(cgroup_of "$script" memory)")"; }

# make_cgroup NAME: below each start.
make_cgroup() {
  local start control
  for start in "${starts[@]}"; do
    control=$start/$(dirname "$1")/cgroup.subtree_control
    [[ ! -e $control ]] || echo +memory >"$control"
    mkdir "$start/$1"
  done
}
remove_cgroups() { for start in "${starts[@]}"; do find "$start/$1" -depth -type d -delete; done; }

# within NAME COMMAND...
within() (
  for start in "${starts[@]}"; do echo "$BASHPID" >"$start/$1/cgroup.procs"; done
  "${@:2}"
)

echo 'Agents share the cgroup that they were started in, and restart in it.'
start_confined_cluster ConstrainRAMSpace=yes <<<'NodeName=n[1-2] CPUs=1 RealMemory=500
PartitionName=main Nodes=ALL Default=YES'
start_job
expect "${starts[0]}" job_home
crash agent-n1 agent-n2
revive
start_job
expect "${starts[0]}" job_home
allot down --dir "$CLUSTER"

top=test.$$
make_cgroup "$top"
at_exit eventually '' remove_cgroups "$top"
at_exit allot down --dir "$CLUSTER"

echo "Under systemd, jobs and their allot-step leave the agent's unit."
make_cgroup "$top/allot-agent.service"
make_cgroup "$top/allot-jobs.service"
within "$top/allot-agent.service" revive
start_job
expect "${starts[0]}/$top/allot-jobs.service" job_home
[[ $(cgroup_of "$step" freezer) == */allot-jobs.service* ]] || fail "allot-step is in $(cgroup_of "$step" freezer)"
crash agent-n1 agent-n2 login controller
eventually '' cat "${starts[0]}/$top/allot-agent.service/cgroup.procs"
within "$top/allot-agent.service" revive
expect alive life "$script"
scancel "$job"
eventually dead life "$script"
allot down --dir "$CLUSTER"

echo 'A user who has no cgroup is told so, and may choose to do without.'
own=$WORK/jobs/own
as "$U1" mkdir "$own"
at_exit as "$U1" allot down --dir "$own/cluster"
start_own() { as "$U1" allot up --config "$CONFIG" --dir "$own/cluster" >/dev/null; }
is_excused() { [[ $(as "$U1" sinfo -h -n n1 -o '%T %E') == 'drained '*'Permission denied: run the agent as root'* ]]; }
start_own
eval "$(as "$U1" allot env --dir "$own/cluster")"
eventually '' is_excused
echo RequireCgroups=no >"$WORK/etc/allot.conf"
as "$U1" scontrol reconfigure
as "$U1" sbatch --wait -Q -o /dev/null --wrap true
as "$U1" allot down --dir "$own/cluster"

echo 'A user who was given one gets limits.'
make_cgroup "$top/delegated"
for start in "${starts[@]}"; do chown -R "$U1" "$start/$top/delegated"; done
within "$top/delegated" start_own
start_job "$U1"
expect "${starts[0]}/$top/delegated" job_home

control=${starts[0]}/$top/delegated/cgroup.subtree_control
if [[ -e $control ]]; then
  echo 'A controller that was taken back is enabled again.'
  as "$U1" scancel "$job"
  eventually '' as "$U1" squeue -h
  echo -memory >"$control"
  start_job "$U1"
  expect 104857600 cat "$(cgroup_of "$script" memory)/memory.max"
fi
