#!/bin/bash
# A job cannot exceed its memory, its cores or its devices, and no process escapes from it.
# containment-guest.sh runs this on the other version of cgroups.
# shellcheck disable=SC2016 # Jobs expand their own variables.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/cgroups/lib.sh
source "$SOURCE_DIR/tests/system/cgroups/lib.sh"

# The GPUs are the kernel's full, random and urandom devices.
mkdir "$WORK/dev"
for gpu in 0 1 2; do mknod -m 666 "$WORK/dev/gpu$gpu" c 1 $((7 + gpu)); done
: <"$WORK/dev/gpu0" || skip "devices cannot be opened in $WORK"
echo "NodeName=g1 Name=gpu File=$WORK/dev/gpu[0-2]" >"$WORK/etc/gres.conf"
start_confined_cluster ConstrainCores=yes ConstrainRAMSpace=yes ConstrainSwapSpace=yes ConstrainDevices=yes <<END
GresTypes=gpu
NodeName=n1 CPUs=2 RealMemory=500
NodeName=g1 CPUs=4 RealMemory=500 Gres=gpu:3
PartitionName=main Nodes=n1 Default=YES
PartitionName=gpu Nodes=g1
END

# program NAME: a script from standard input.
program() { { echo '#!/bin/bash' && cat; } >"$1" && chmod +x "$1"; }

# output_of SBATCH_ARGUMENT...
output_of() { as "$U1" sbatch --wait -Q -o job.out "$@" >/dev/null && cat job.out; }

echo 'Memory.'
program fill <<<'exec dd if=/dev/zero of=/dev/null bs="$1M" count=1 iflag=fullblock status=none'
expect '' output_of --mem=60 fill 30
job=$(as "$U1" sbatch --parsable --mem=60 -o greedy.out fill 90)
eventually OUT_OF_MEMORY recorded "$job" State%20
grep -E 'limit on n1 is 60 MiB, and the peak was (5[6-9]|6[0-2]) MiB' greedy.out

job=$(as "$U1" sbatch --parsable --mem=200 -o steps.out --wrap 'srun --mem=40 ./fill 70; srun ./fill 70')
eventually $'OUT_OF_MEMORY\nCOMPLETED' sacct -nP -j "$job.0,$job.1" -o State%20
grep -E "StepId=$job.0.* is 40 MiB, and the peak was (3[6-9]|4[0-2]) MiB" steps.out
refused 'is 50 MiB' as "$U1" srun --mem=50 --oom-kill-step bash -c './fill 80; sleep 600'

echo 'Cores.'
program cpus <<<'sed -n "s/^Cpus_allowed_list:\t//p" /proc/self/status'
program grab <<<'taskset -p ffffffffffffffff $$ >/dev/null; nproc'
if (($(nproc) >= 2)); then
  expect 1 output_of -c1 grab
  expect 2 output_of -c2 grab
  expect 1 output_of -c2 --wrap 'srun -n1 -c1 --exact --cpu-bind=none ./grab'
  mapfile -t bound < <(srun -n2 -l ./cpus | sort | cut -d' ' -f2)
  [[ ${bound[0]} != "${bound[1]}" && ${bound[*]} != *[-,]* ]] || fail "two tasks were bound to ${bound[*]}"
  expect "${bound[1]}"$'\n'"${bound[1]}" srun -n2 --cpu-bind="map_cpu:${bound[1]}" ./cpus
  expect $'2\n2' srun -n2 --cpu-bind=none nproc
  refused 'outside of job step allocation' srun -n1 --cpu-bind="map_cpu:${bound[1]}" true
fi
refused 'cpu-bind=MASK - n1, task  0  0: mask' srun --cpu-bind=verbose,cores false
if [[ -e /proc/self/numa_maps ]]; then
  last=$(sed 's/.*[-,]//' /sys/devices/system/node/has_memory)
  expect "bind:$last" srun --mem-bind="map_mem:$last" sed -n '1s/^[^ ]* \([^ ]*\).*/\1/p' /proc/self/numa_maps
fi

echo 'Devices.'
program gpus <<END
for gpu in 0 1 2; do (: <"$WORK/dev/gpu\$gpu") 2>/dev/null && opened+=\$gpu; done
echo "opens=\${opened-} sees=\${CUDA_VISIBLE_DEVICES-}"
END
holder=$(submit -p gpu --gpus=1 --wrap 'sleep 600')
eventually RUNNING field "$holder" %T
expect 'opens= sees=' output_of -p gpu gpus
expect 'opens=1 sees=0' output_of -p gpu --gpus=1 gpus
expect $'opens=12 sees=0,1\nopens=1 sees=0' output_of -p gpu --gpus=2 --wrap './gpus; srun --gpus=1 ./gpus'
refused 'not permitted' srun -p gpu mknod "$WORK/dev/mine" c 1 7
scancel "$holder"

echo 'Escape.'
# Nothing ties the stray to its job but its cgroup.
program hide <<'END'
(env -i setsid sh -c 'echo $$ >"$0"; exec sleep 600' "$1.stray" &)
echo $PPID >"$1.step"
sleep 600
END
for how in attended unattended task; do
  if [[ $how == task ]]; then command=(--wrap "srun ./hide $how"); else command=(hide "$how"); fi
  job=$(as "$U1" sbatch --parsable --no-requeue "${command[@]}")
  eventually $'1\n1' grep -ch . "$how.stray" "$how.step"
  stray=$(<"$how.stray")
  step=$(<"$how.step")
  enclosure=$(cgroup_of "$stray" memory)
  [[ $(cgroup_of "$step" memory) != "${enclosure%/*}"* ]] || fail "allot-step is under its job's limits"
  [[ $how != unattended ]] || crash agent-n1
  kill -KILL "$step"
  [[ $how != unattended ]] || revive
  eventually dead life "$stray"
  eventually '' squeue -h
  eventually absent presence "${enclosure%/*}"
done
