#!/usr/bin/env bash
# Open MPI, and a bare PMIx client, under srun and across nodes.
# shellcheck source=tests/system/mpi/lib.sh
source "$(dirname "$0")/mpi/lib.sh"

own_network
build_with_open_mpi world
read -ra flags < <(pkg-config --cflags --libs pmix)
gcc -O1 -o pmix_client "$MPI_SOURCES/pmix_client.c" "${flags[@]}"
start_nodes MpiDefault=pmix
mkdir -m 1777 tmp
export TMPDIR=$PWD/tmp

check_world pmix_v4

# Addresses are fetched when they are needed, in place of being collected at the start.
OMPI_MCA_pmix_base_async_modex=1 OMPI_MCA_pmix_base_collect_data=0 \
  expect $'0/2 n1 1 0 3\n1/2 n2 1 0 3' sorted srun -w n1,n2 ./world
expect $'0 ok\n1 ok\n2 ok\n3 ok' sorted srun -N2 --ntasks-per-node=2 ./pmix_client
eventually '' ls tmp

# The server is its user's alone. Another user's client is turned away though it claims to be that user.
# shellcheck disable=SC2016 # The task expands it.
job=$(as "$U1" sbatch --parsable --wrap 'srun sh -c "export -p >part && mv part variables && exec sleep 600"')
eventually variables ls variables
variable() { sh -c ". ./variables; echo \$$1"; }
folders=("$(variable PMIX_SERVER_TMPDIR)" "$(variable OMPI_MCA_btl_vader_backing_directory)")
expect "700 $U1"$'\n'"700 $U1" stat -c '%a %U' "${folders[@]}"
address=$(variable PMIX_SERVER_URI4)
address=${address##*/}
expect "$address" sh -c "ss -Hltnp | awk '/allot-pmix/ { print \$4 }'"
[[ $address == 127.0.0.1:* ]] || fail "it listens on $address"
join() { as "$1" sh -c '. ./variables; exec setsid unshare "$@" ./pmix_client join' sh "${@:2}" 2>&1 || true; }
expect 'refused' join "$U2" --user --map-user="$U1" --map-group="$(id -g "$U1")"
expect 'joined' join "$U1"

scancel "$job"
eventually '' sh -c 'ls -d "$@" 2>/dev/null || true' sh "${folders[@]}"
