# shellcheck shell=bash
# For the system tests of cgroups, after lib.sh. They make cgroups only below those that they were started in.

need_root

# cgroup_of PID CONTROLLER: the folder of the process's cgroup on v1, or failing that on v2.
cgroup_of() {
  local line
  if line=$(grep -E "^[0-9]+:(.*,)?$2(,.*)?:" "/proc/$1/cgroup"); then
    line=/sys/fs/cgroup/$2${line#*:*:}
  else
    line=/sys/fs/cgroup$(sed -n 's/^0:://p' "/proc/$1/cgroup")
  fi
  echo "${line%/}"
}

# start_confined_cluster SETTING...: like start_cluster, with these lines in cgroup.conf.
start_confined_cluster() {
  printf '%s\n' "$@" >"$WORK/etc/cgroup.conf"
  echo RequireCgroups=yes >"$WORK/etc/allot.conf"
  start_cluster < <(printf '%s\n' ProctrackType=proctrack/cgroup TaskPlugin=task/cgroup,task/affinity \
    SelectTypeParameters=CR_Core_Memory DefMemPerCPU=100 KillWait=1 && cat)
}

# presence PATH: print present or absent.
presence() { if [[ -e $1 ]]; then echo present; else echo absent; fi; }

for controller in freezer memory cpuset devices; do
  folder=$(cgroup_of $$ "$controller")
  [[ -w $folder/cgroup.procs ]] || skip "there is no cgroup to write in at $folder"
  [[ $controller != @(memory|cpuset) || ! -e $folder/cgroup.controllers ]] ||
    grep -qw "$controller" "$folder/cgroup.controllers" || skip "$folder lacks the $controller controller"
done
