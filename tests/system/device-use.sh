#!/usr/bin/env bash
# GPUs are measured through the vendor's library, once for a job however many steps share them, and a library
# that hangs holds up no job.
# SQLite only: it is about the nodes.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

mkdir "$WORK/nvml"
cp "$ALLOT_BUILD/tests/unit/devices/libstand_in_nvml.so" "$WORK/nvml/libnvidia-ml.so.1" ||
  skip 'the stand-in for NVML is not built'
export LD_LIBRARY_PATH=$WORK/nvml STAND_IN_NVML_FOLDER=$WORK/nvml
starts=$WORK/nvml/starts
echo 'NodeName=g[1-2] Name=gpu File=/dev/nvidia[0-1]' >"$WORK/etc/gres.conf"
start_cluster <<'END'
GresTypes=gpu
NodeName=g[1-2] CPUs=4 RealMemory=1000 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES
END

gpu_items() { tr , '\n' | sed -n '/^gres/p' | xargs; }
live_gpus() { sstat -nP -j "$1" -o TRESUsageInTot | gpu_items; }
past_gpus() { sacct -nP -j "$1" -o TRESUsageInTot | gpu_items; }
gpu_fact() { seff --json "$1" | jq ".gpu | $2"; }
has_run_a_while() { seff --json "$1" | jq '.time.elapsed_seconds > 1'; }
wait_for() { echo "until [ -e $1 ]; do sleep 0.05; done"; }

plain=$(submit --wrap "$(wait_for plain)")
eventually true has_run_a_while "$plain"
touch plain
eventually COMPLETED recorded "$plain" State
[[ ! -e $starts ]] || fail 'the library was loaded for a job without GPUs'
expect null gpu_fact "$plain" .

# Each GPU is 35% busy. The first node's are watched by three steps, and the second's by two.
step="srun --overlap sh -c '$(wait_for shared)'"
job=$(submit -N2 --gpus-per-node=2 --wrap "$step & $step; wait")
for number in 0 1; do eventually 'gres/gpumem=1G gres/gpuutil=140' live_gpus "$job.$number"; done
eventually true has_run_a_while "$job"
touch shared
eventually COMPLETED recorded "$job" State
expect 'gres/gpumem=1G gres/gpuutil=70' past_gpus "$job.batch"
expect 'gres/gpumem=1G gres/gpuutil=140' past_gpus "$job.1"
expect true gpu_fact "$job" '.efficiency > 0.1 and .efficiency <= 0.3501 and .peak_memory_bytes == 1073741824'
while read -r sampler; do eventually dead life "$sampler"; done <"$starts"

# A step whose sampler has died leaves the counting to the job's other steps.
claims() { find "$WORK" -name gauges -printf ':%i \n' | grep -cFf - /proc/locks || true; }
rm "$starts"
bereft=$(submit --gpus=1 --wrap "$(wait_for bereft)")
eventually 'gres/gpumem=1G gres/gpuutil=35' live_gpus "$bereft.batch"
eventually 1 claims
kill -KILL "$(cat "$starts")"
eventually 0 claims
touch bereft
eventually COMPLETED recorded "$bereft" State

rm "$starts"
touch "$WORK/nvml/hang"
at_exit rm -f "$WORK/nvml/hang"
hung=$(submit --gpus=1 --wrap "$(wait_for "$starts")")
eventually COMPLETED recorded "$hung" State
expect alive life "$(cat "$starts")"
expect '' past_gpus "$hung.batch"
expect null gpu_fact "$hung" .used_seconds
rm "$WORK/nvml/hang"
eventually dead life "$(cat "$starts")"

rm "$starts"
echo JobAcctGatherParams=DisableGPUAcct >>"$CONFIG"
scontrol reconfigure
unwatched=$(submit --gpus=1 --wrap "$(wait_for unwatched)")
eventually true has_run_a_while "$unwatched"
touch unwatched
eventually COMPLETED recorded "$unwatched" State
[[ ! -e $starts ]] || fail 'the library was loaded under DisableGPUAcct'
