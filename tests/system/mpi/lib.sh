# shellcheck shell=bash
# For the MPI tests, in place of ../lib.sh. Ranks talk through shared memory and the loopback interface.

# shellcheck source=tests/system/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

MPI_SOURCES=$SOURCE_DIR/tests/system/mpi
MPICH=$ALLOT_BUILD/mpich/usr # See unpack_mpich in scripts/lib.sh.
unset "${!PMI_@}" "${!PMIX_@}" "${!OMPI_@}"
export UCX_TLS=self,sm UCX_LOG_FILE=stderr HWLOC_COMPONENTS=-gl
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1

# start_nodes [LINE...]: a cluster of n1, n2 and n3, whose srun is the one on PATH.
start_nodes() {
  start_cluster < <(printf '%s\n' "$@" 'NodeName=n[1-3] CPUs=2' 'PartitionName=main Nodes=ALL Default=YES')
  cmp -s "$(command -v srun)" "$ALLOT_BUILD/bin/allot" || fail "$(command -v srun) is not ours"
}

no_slurm_in() { ! ldd "$1" | grep -E 'libslurm|libpmi2?\.' || fail "$1 would run Slurm's code"; }

# build_with_mpich PROGRAM
build_with_mpich() {
  [[ -d $MPICH ]] || skip 'it needs MPICH, which scripts/build --tests unpacks'
  gcc -o "$1" "$MPI_SOURCES/world.c" -I"$MPICH/include/$(gcc -print-multiarch)/mpich" -l:libmpich.so.12
  no_slurm_in "$1"
}

# build_with_open_mpi PROGRAM
build_with_open_mpi() {
  command -v mpicc.openmpi >/dev/null || skip 'it needs Open MPI'
  mpicc.openmpi -o "$1" "$MPI_SOURCES/world.c"
  no_slurm_in "$1"
}

sorted() { timeout 60 "$@" | sort; }

# ends_with STATUS TEXT COMMAND...
ends_with() {
  local status=0 said
  said=$(timeout 60 "${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $said == *"$2"* ]] || fail "${*:3} exited with $status and said '$said'"
}

# check_world KIND: what holds for ./world with either library, on a cluster whose MpiDefault is KIND.
check_world() {
  expect '0/4 n1 2 0 10
1/4 n1 2 0 10
2/4 n2 2 0 10
3/4 n2 2 0 10' sorted srun --mpi="$1" -N2 --ntasks-per-node=2 ./world
  expect '0/4 n1 2 0 10
1/4 n2 1 0 10
2/4 n3 1 0 10
3/4 n1 2 0 10' sorted srun -N3 -n4 -m cyclic ./world
  expect '0/3 n1 2 0 6
1/3 n1 2 0 6
2/3 n2 1 1 6' sorted srun -w n1 -n2 ./world : -w n2 -n1 ./world
  expect $'publish refused\nspawn refused' sorted srun -N2 ./world more

  ends_with 7 'MPI rank 1 aborted the step with code 7' srun -N2 -n3 ./world abort
  ends_with 143 'MPI rank 1 ended with status 143 without finalizing' srun -N2 -n3 ./world die
  ends_with 1 'MPI rank 1 ' srun -N2 -n3 ./world leave
  # shellcheck disable=SC2016 # The task expands it.
  ends_with 5 'MPI rank 1 ended with status 5' srun -n2 sh -c '[ $SLURM_PROCID = 0 ] && exec ./world; exit 5'
  # Tasks that are not MPI's may end as they like.
  # shellcheck disable=SC2016
  ends_with 5 outlived srun -n2 sh -c '[ $SLURM_PROCID = 0 ] || exit 5; sleep 0.2; echo outlived'
  eventually '' squeue -h
}

# own_network: runs the test again where only loopback exists, since Open MPI and mpiexec listen on every interface.
own_network() {
  need_root
  if [[ -z ${HAS_OWN_NETWORK-} ]]; then
    cd "$OLDPWD"
    HAS_OWN_NETWORK=yes unshare --net bash "$0" || exit
    exit 0
  fi
  ip link set lo up
}
