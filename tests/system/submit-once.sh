#!/bin/bash
# A submission whose reply is lost makes one job, and sbatch prints its id or says that it cannot know.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
command -v socat >/dev/null || skip 'dropping a reply needs socat'
start_cluster <<<'NodeName=n1 CPUs=2
PartitionName=main Nodes=ALL Default=YES'

ids_named() { squeue -h -n "$1" -o %i; }
count_named() { ids_named "$1" | wc -l; }

# A relay that passes one connection's requests on, and none of its replies back.
start_relay() {
  rm -f relay.sock
  socat -u UNIX-LISTEN:relay.sock,unlink-close=0 "UNIX-CONNECT:$ALLOT_SOCKET" &
  relay=$!
  eventually socket stat -c %F relay.sock
}

# lose_reply NAME COMMAND...: run COMMAND after the job is accepted and before sbatch tries again.
lose_reply() {
  local name=$1 client
  shift
  start_relay
  ALLOT_SOCKET=relay.sock ALLOT_TIMEOUT=300 sbatch --hold -J "$name" --wrap true >said &
  client=$!
  eventually 1 count_named "$name"
  "$@"
  ln -s "$ALLOT_SOCKET" direct.sock
  mv direct.sock relay.sock
  kill "$relay"
  wait "$client"
  expect 1 count_named "$name"
  expect "Submitted batch job $(ids_named "$name")" cat said
}

restart_controller() {
  crash controller
  revive
}

lose_reply dropped true
lose_reply restarted restart_controller

start_relay
refused 'the outcome is unknown' env ALLOT_SOCKET=relay.sock ALLOT_TIMEOUT=1 sbatch --hold -J unknown --wrap true
eventually 1 count_named unknown

# A request that never left is known not to have made a job.
eventually dead life "$relay"
refused 'Unable to contact slurm controller' env ALLOT_SOCKET=relay.sock ALLOT_TIMEOUT=0 sbatch --wrap true
