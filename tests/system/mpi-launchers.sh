#!/usr/bin/env bash
# Open MPI's mpirun and MPICH's mpiexec find a job's nodes, and start their daemons there with srun.
# shellcheck source=tests/system/mpi/lib.sh
source "$(dirname "$0")/mpi/lib.sh"

own_network
build_with_open_mpi open-mpi-world
build_with_mpich mpich-world
mkdir lib
gcc -shared -fPIC -o lib/libslurm.so.38 "$MPI_SOURCES/hostlist.c"
export LD_LIBRARY_PATH=$PWD/lib OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_oob_tcp_if_include=lo
# The daemons must start whatever the default is.
start_nodes MpiDefault=pmi2

# launch DAEMON COMMAND: the ranks are where the job is, and a step of DAEMON put them there.
launch() {
  local job
  job=$(submit --wait -N3 --ntasks-per-node=2 -t 5 -o "$1.out" -e "$WORK/$1.log" --wrap "$2")
  expect '0/6 n1 2 0 21
1/6 n1 2 0 21
2/6 n2 2 0 21
3/6 n2 2 0 21
4/6 n3 2 0 21
5/6 n3 2 0 21' sort "$1.out"
  eventually "$1|COMPLETED" sacct -nP -j "$job.0" -o JobName,State
}

# With -genvnone a rank has its daemon's SLURMD_NODENAME, and not the script's.
launch hydra_pmi_proxy "$MPICH/bin/mpiexec.hydra -genvnone -localhost 127.0.0.1 ./mpich-world"
# Each of these nodes would give its shared memory the same name.
launch orted 'mpirun.openmpi --bind-to none --mca btl self,tcp ./open-mpi-world'

# The daemons have all of the job's CPUs, though a step holds them and each task has only one.
job=$(submit --wait -N2 --ntasks-per-node=2 -c1 -t 5 -o nested.out -e "$WORK/nested.log" --wrap \
  "srun -N1 -n1 $MPICH/bin/mpiexec.hydra -genvnone -localhost 127.0.0.1 -n 1 printenv SLURM_CPUS_ON_NODE")
expect 2 cat nested.out
