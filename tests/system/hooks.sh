#!/usr/bin/env bash
# Every prolog and epilog runs in its turn, as the right user, with the right variables.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

# hook NAME [COMMAND]: it notes its run and its environment, and then runs the command.
hook() {
  cat >"$WORK/etc/$1" <<SCRIPT
#!/bin/sh
cd $PWD
echo "$1 \$SLURM_SCRIPT_CONTEXT \$(id -un)" >>order
env >${1//\//.}.env
${2-}
SCRIPT
  chmod +x "$WORK/etc/$1"
}
# has HOOK NAME=VALUE...
has() {
  local entry
  for entry in "${@:2}"; do grep -qxF "$entry" "$1.env" || fail "$1 lacks $entry"; done
}
install -m 666 /dev/null order
mkdir "$WORK"/etc/{prolog,epilog}.d
for name in prolog.d/{1,B,a} epilog.d/{1,2} {controller,srun,task}-{pro,epi}log; do hook "$name"; done
# shellcheck disable=SC2016 # The hook expands it.
hook last-prolog "$(command -v squeue)"' -h -o %u >seen; [ -e daemon.pid ] || { sleep 600 & echo $! >daemon.pid; }'
echo 'Name=gpu File=/dev/full' >"$WORK/etc/gres.conf"
export SECRET=leaked
start_cluster <<CONF
ClusterName=hooked
PrologSlurmctld=$WORK/etc/controller-prolog
EpilogSlurmctld=$WORK/etc/controller-epilog
Prolog=$WORK/etc/prolog.d/*
Prolog=last-prolog
Epilog=$WORK/etc/epilog.d/*
SrunProlog=$WORK/etc/srun-prolog
SrunEpilog=$WORK/etc/srun-epilog
TaskProlog=$WORK/etc/task-prolog
TaskEpilog=$WORK/etc/task-epilog
PrologFlags=Serial
GresTypes=gpu
NodeName=n1 CPUs=3 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES
CONF

# shellcheck disable=SC2016 # Nothing may expand it.
comment='$(touch expanded); *'
job=$(as "$U1" sbatch --parsable --gres=gpu:1 --comment="$comment" -o out \
  --wrap "srun sh -c 'echo task >>order; exit 2'; exit 3")
eventually '' test -s daemon.pid
at_exit kill "$(<daemon.pid)"
eventually '' squeue -h
eventually '' test -s controller-epilog.env
expect "controller-prolog prolog_slurmctld root
prolog.d/a prolog_slurmd root
prolog.d/B prolog_slurmd root
prolog.d/1 prolog_slurmd root
last-prolog prolog_slurmd root
task-prolog prolog_task $U1
srun-prolog prolog_srun $U1
task-prolog prolog_task $U1
task
task-epilog epilog_task $U1
srun-epilog epilog_srun $U1
task-epilog epilog_task $U1
epilog.d/2 epilog_slurmd root
epilog.d/1 epilog_slurmd root" grep -v controller-epilog order
expect 'controller-epilog epilog_slurmctld root' grep controller <(tail -n +13 order)
expect "$U1" cat seen

for name in controller-{pro,epi}log prolog.d.a epilog.d.1; do
  has "$name" "SLURM_JOB_ID=$job" "SLURM_JOB_USER=$U1" "SLURM_JOB_UID=$(id -u "$U1")" SLURM_CLUSTER_NAME=hooked \
    SLURM_JOB_PARTITION=main SLURM_JOB_NODELIST=n1 "SLURM_JOB_WORK_DIR=$PWD" "SLURM_JOB_STDOUT=$PWD/out" \
    "SLURM_JOB_COMMENT=$comment" SLURM_JOB_RESTART_COUNT=0
  expect '' sed -n '/^SECRET=/p' "$name.env"
done
for name in prolog.d.a epilog.d.1; do has $name SLURMD_NODENAME=n1 SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=0; done
for name in controller-epilog epilog.d.1; do
  has $name SLURM_JOB_EXIT_CODE=768 SLURM_JOB_EXIT_CODE2=3:0 SLURM_JOB_DERIVED_EC=512
done
for name in {srun,task}-{pro,epi}log; do has "$name" "SLURM_JOB_ID=$job" SECRET=leaked; done
[[ ! -e expanded ]]

# With PrologFlags=Serial, no two of a node's hooks overlap.
rm "$WORK"/etc/{prolog,epilog}.d/*
for name in last-prolog epilog.d/only; do
  hook $name 'mkdir turn || touch overlapped; for i in 1 2 3 4 5; do sleep 0.01; done; rmdir turn'
done
sbatch -Q --wait --array=1-6 --wrap true
eventually '' squeue -h
expect 6 grep -c epilog.d/only order
[[ ! -e overlapped ]]

# The prolog's daemon has outlived its job, and the later ones of the same allot-step.
expect alive life "$(<daemon.pid)"
