#!/bin/bash
# While another job holds GPU 0, tasks get distinct GPUs by numbers that are valid in their own view.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/cgroups/lib.sh
source "$SOURCE_DIR/tests/system/cgroups/lib.sh"

# Numbers that are kept for local use. No driver has them, so to be let through is to be told just that.
mkdir "$WORK/dev"
for gpu in 0 1 2 3 4 5; do mknod -m 666 "$WORK/dev/gpu$gpu" c 60 "$gpu"; done
[[ $(head -c0 "$WORK/dev/gpu0" 2>&1) == *'No such device'* ]] || skip "devices cannot be opened in $WORK"
echo "NodeName=g1 Name=gpu File=$WORK/dev/gpu[0-5]" >"$WORK/etc/gres.conf"
start_confined_cluster ConstrainDevices=yes <<END
GresTypes=gpu
NodeName=g1 CPUs=8 RealMemory=1000 Gres=gpu:6
PartitionName=main Nodes=ALL Default=YES
END

# Like a vendor's library, it numbers the devices that it may open, and takes those that the variable names.
cat >gpus <<END
#!/bin/bash
for gpu in 0 1 2 3 4 5; do [[ \$(head -c0 "$WORK/dev/gpu\$gpu" 2>&1) == *'not permitted' ]] || seen+=("\$gpu"); done
for id in \${CUDA_VISIBLE_DEVICES//,/ }; do used+=\${seen[id]-?}; done
echo "\$SLURM_PROCID:\$used/\${#seen[@]}"
END
chmod +x gpus
views() { as "$U1" srun -n4 --gpus-per-task=1 "$@" ./gpus | sort | xargs; }

holder=$(submit --gpus=1 --wrap 'sleep 600')
eventually RUNNING field "$holder" %T
expect '0:1/4 1:2/4 2:3/4 3:4/4' views
expect '0:1234/4 1:1234/4 2:1234/4 3:1234/4' views --gpu-bind=none

echo ConstrainDevices=no >"$WORK/etc/cgroup.conf"
scontrol reconfigure
eventually '0:1/6 1:2/6 2:3/6 3:4/6' views
expect '0:1234/6 1:1234/6 2:1234/6 3:1234/6' views --gpu-bind=none
