#!/bin/sh
# Runs where the packages are installed, as any user: a local cluster, a job and its step.
set -eux

export PATH=/usr/bin:/bin
cd "$(mktemp -d)"
trap 'allot down --dir cluster' EXIT
allot up --dir cluster
eval "$(allot env --dir cluster)"

status=0
sbatch --wait -o out --wrap 'srun id -un; exit 3' || status=$?
[ "$status $(cat out)" = "3 $(id -un)" ]
[ "$(sacct -nPX -j 1 -o User,State,ExitCode)" = "$(id -un)|FAILED|3:0" ]
[ "$(srun --mpi=pmix --cpu-bind=cores sh -c 'env | grep ^PMIX_RANK=')" = PMIX_RANK=0 ]
