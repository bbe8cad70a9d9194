#!/bin/bash
# Runs the tests of cgroups on the version that this machine cannot offer, in an emulated machine with Debian's
# kernel, two NUMA nodes and swap. It needs neither root nor KVM.
#
#   containment-guest.sh [v1|v2]...    to choose the versions
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

kernel=$ALLOT_BUILD/kernel
[[ -e $kernel/vmlinuz ]] || skip 'the guest has no kernel: scripts/build --tests gets one on an amd64 Debian'
command -v qemu-system-x86_64 busybox >/dev/null || skip 'it needs qemu-system-x86 and busybox-static'

versions=("$@")
if ((${#versions[@]} == 0)); then
  [[ -w /sys/fs/cgroup/freezer/cgroup.procs ]] || versions+=(v1)
  [[ -w /sys/fs/cgroup/cgroup.subtree_control ]] || versions+=(v2)
fi

# The guest's files, all in memory: the tests, the programs that they run, and their libraries.
root=$WORK/root
mkdir -p "$root"/{allot/build/{bin,tests},allot/tests,bin,usr/bin,etc,proc,sys,dev,tmp}
tools=(bash busybox cat chmod chown cut dd dirname basename env find grep head id ln mkdir mknod mktemp nproc realpath
  rm sed setpriv setsid sleep sort tail taskset true false uniq xargs echo)
for tool in "${tools[@]}"; do cp "$(type -P "$tool")" "$root/usr/bin"; done
ln -s /usr/bin/bash "$root/bin/bash"
ln -s /usr/bin/bash "$root/bin/sh"
cp -a "$ALLOT_BUILD"/bin/{allot,allot-agent,allot-cert,allot-controller,allot-step} "$root/allot/build/bin"
for command in sacct sbatch scancel scontrol sinfo squeue srun; do ln -s allot "$root/allot/build/bin/$command"; done
cp "$ALLOT_BUILD/tests/containment_test" "$root/allot/build/tests"
cp -r "$SOURCE_DIR/tests/system" "$root/allot/tests"
cp "$SOURCE_DIR/tests/system/cgroups/init" "$root"
cp "$kernel"/brd.ko* "$root/allot"
hwloc=$(PATH=$PATH:/sbin ldconfig -p | sed -n 's/.*libhwloc\.so\.15 .*=> //p')
{ echo "$hwloc"; ldd "$hwloc" "$root"/usr/bin/* "$root"/allot/build/*/* 2>/dev/null || true; } |
  grep -oE '(^|\s)/[^ :]*\.so[^ :]*( |$)' | sort -u | xargs cp -nL --parents -t "$root"
cp -r --parents /usr/lib/locale/C.utf8 "$root"
getent passwd root "$U1" >"$root/etc/passwd"
getent group root "$U1" >"$root/etc/group"
echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
(cd "$root" && find . | busybox cpio -o -H newc -R 0:0 >"$WORK/initramfs" 2>/dev/null)

machine=(-accel tcg -cpu qemu64 -smp '2,sockets=2' -m 1536 -nodefaults -display none -no-reboot -serial stdio)
for node in 0 1; do
  machine+=(-object "memory-backend-ram,id=ram$node,size=768M" -numa "node,cpus=$node,memdev=ram$node")
done
# With programs at fixed addresses, the emulator translates each only once.
options='console=ttyS0 loglevel=1 panic=-1 mitigations=off norandmaps'
for version in "${versions[@]}"; do
  scripts=containment,cgroup-homes
  [[ $version == v2 ]] || scripts+=,unkillable
  qemu-system-x86_64 "${machine[@]}" -kernel "$kernel/vmlinuz" -initrd "$WORK/initramfs" \
    -append "$options cgroups=$version scripts=$scripts" </dev/null | tee "$WORK/console"
  grep -q "guest: passed on $version" "$WORK/console" || fail "the guest failed on $version"
done
