#!/usr/bin/env bash
# A device that vanishes drains its node, by name, until it is back. One that was never there does not.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

# A real device node where we may make one.
make_device() { mknod -m 666 "$WORK/acme$1" c 1 3 2>/dev/null || touch "$WORK/acme$1"; }
make_device 0
make_device 1
echo "Accelerator=Acme Devices=$WORK/acme[0-9]* Variables=ACME_VISIBLE" >"$WORK/etc/allot.conf"
cat >"$WORK/etc/gres.conf" <<END
NodeName=n1 AutoDetect=full
NodeName=n2 Name=gpu File=$WORK/acme0
NodeName=n3 Name=gpu File=$WORK/never
END
start_cluster <<<'NodeName=n1 CPUs=4 Gres=gpu:2
NodeName=n[2-3] CPUs=4 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES'
states() { sinfo -hN -o '%N %T %E'; }

visible() { srun -l -w n1 -n2 "$@" printenv ACME_VISIBLE | sort; }
expect $'0: 0\n1: 1' visible --gpus-per-task=1
expect $'0: 0,1\n1: 0,1' visible --gpus-per-task=1 --gpu-bind=none
expect $'0: 1\n1: 0' visible --gpus=2 --gpu-bind=map_gpu:1,0
job=$(submit -w n1 --gpus=1 -o out --wrap 'printenv ACME_VISIBLE; srun --gres=none printenv ACME_VISIBLE || echo unset')
eventually COMPLETED recorded "$job" State
expect $'0\nunset' grep -v srun out

rm "$WORK/acme0"
reason="gres/gpu is missing $WORK/acme0"
eventually "n1 drained $reason"$'\n'"n2 drained $reason"$'\nn3 idle none' states
job=$(submit -w n2 --gpus=1 --wrap true)
expect PENDING field "$job" %T

make_device 0
eventually COMPLETED recorded "$job" State
eventually $'n1 idle none\nn2 idle none\nn3 idle none' states
