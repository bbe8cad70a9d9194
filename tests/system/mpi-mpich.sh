#!/usr/bin/env bash
# Debian's MPICH, which speaks PMI-1, under srun and across nodes.
# shellcheck source=tests/system/mpi/lib.sh
source "$(dirname "$0")/mpi/lib.sh"

build_with_mpich world
start_nodes MpiDefault=pmi2

[[ $(srun --mpi=list 2>&1) == *$'\tnone\n\tpmi2\n\tpmix\n'* ]] || fail "--mpi=list lacks a kind"
refused "Invalid MPI type 'pmi3'" srun --mpi=pmi3 true

check_world pmi2

# Without a server each rank is a world of its own, which is why the checks above look at the size.
expect $'0/1 n1 1 -1 1\n0/1 n2 1 -1 1' sorted srun --mpi=none -w n1,n2 ./world
ends_with 1 'it broke the PMI protocol' srun sh -c 'echo hello >&3; read -r reply <&3'
