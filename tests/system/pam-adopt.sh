#!/usr/bin/env bash
# pam_allot_adopt under a real sshd, which listens on a loopback of its own and sees its own PAM files.
if ((EUID == 0)) && [[ ${1-} != isolated ]] && unshare --mount --net true; then
  exec unshare --mount --net bash "$0" isolated
fi
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root
[[ ${1-} == isolated ]] || skip 'this machine cannot make namespaces'
PATH=$PATH:/usr/sbin:/sbin
sshd=$(PATH=$PATH:$ALLOT_BUILD/sshd/usr/sbin command -v sshd) || skip 'there is no sshd'
module=$ALLOT_BUILD/lib/security/pam_allot_adopt.so
expect $'pam_sm_acct_mgmt\npam_sm_close_session\npam_sm_open_session' nm -D --defined-only -j "$module"

ip link set lo up
shared=$(mktemp -d /var/tmp/allot-test.XXXXXX) # Outside the jobs' own /tmp.
at_exit rm -rf "$shared"
chmod 1777 "$shared"
cd "$shared"
mkdir "$WORK/pam.d"
awk -F: -v OFS=: '$1 != "sshd" { $2 = "*"; $6 = "/"; $7 = "/bin/sh"; print }
  END { print "sshd:*:65533:65534::/:/bin/false" }' /etc/passwd >"$WORK/passwd"
mount --bind "$WORK/passwd" /etc/passwd
mount --bind "$WORK/pam.d" /etc/pam.d
mount -t tmpfs -o mode=755 tmpfs /run
at_exit umount /etc/passwd /etc/pam.d
mkdir /run/sshd
ssh-keygen -q -t ed25519 -N '' -f "$WORK/key"
cat >"$WORK/sshd_config" <<CONF
ListenAddress 127.0.0.1:2222
HostKey $WORK/key
AuthorizedKeysFile $WORK/key.pub
PasswordAuthentication no
KexAlgorithms curve25519-sha256
StrictModes no
UsePAM yes
PidFile none
CONF
echo "[127.0.0.1]:2222 $(<"$WORK/key.pub")" >"$WORK/known_hosts"
"$sshd" -D -f "$WORK/sshd_config" -E "$WORK/sshd.log" &
at_exit kill "$!"

# use_options OPTION...
use_options() {
  local line="required $module spool=$CLUSTER/spool/agent-n1 $*"
  printf '%s\n' 'auth required pam_permit.so' 'account required pam_permit.so' "account $line" \
    'session required pam_permit.so' "session $line" >"$WORK/pam.d/sshd"
}
# login USER COMMAND [SSH_OPTION...]
login() {
  ssh -n -F none "${@:3}" -p 2222 -i "$WORK/key" -o BatchMode=yes -o UserKnownHostsFile="$WORK/known_hosts" \
    "$1@127.0.0.1" "$2"
}
job_of() { login "$1" 'printenv SLURM_JOB_ID || echo none'; }
# start_job NAME [SBATCH_OPTION...]
start_job() {
  job=$(as "$U1" sbatch --parsable --mem=100 "${@:2}" --wrap "echo $1 >/tmp/name; touch $1.runs; exec sleep 600")
  eventually '' test -e "$1.runs"
}
# A login that leaves a daemon, and stays.
linger() {
  rm -f pids
  login "$U1" "cd $shared; trap '' HUP TERM; (setsid sleep 600 & echo \$! >>pids)
    env -i sleep 600 & echo \$! >>pids; echo \$\$ >>pids; wait" &>/dev/null &
  eventually 3 grep -c . pids
}
states() { xargs ps -o state= -p <pids | tr -d '\nZ'; }
all_dead() {
  local pid
  while read -r pid; do expect dead life "$pid"; done <pids
}

echo "AutoBasePath=true BasePath=$WORK/base" >"$WORK/etc/job_container.conf"
echo 'Name=gpu File=/dev/full' >"$WORK/etc/gres.conf"
start_cluster <<'CONF'
NamespaceType=namespace/tmpfs
PrologFlags=Contain
ProctrackType=proctrack/linuxproc
GresTypes=gpu
NodeName=n1 CPUs=2 RealMemory=1000 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES
CONF
use_options
eventually none job_of root
refused 'you have no active jobs on this node' job_of "$U1"

start_job older
older=$job
expect "$older" job_of "$U1"
refused 'you have no active jobs on this node' job_of "$U2"
start_job newer --gres=gpu:1
expect newer login "$U1" 'cat /tmp/name'
expect 0 login "$U1" 'printenv CUDA_VISIBLE_DEVICES'
expect newer login "$U1" 'cat /tmp/name' -o BatchMode=no -o PreferredAuthentications=keyboard-interactive
sed -i '$d' "$WORK/pam.d/sshd" # The account line alone.
expect newer login "$U1" 'cat /tmp/name'
crash agent-n1
expect "$job" job_of "$U1"
revive

use_options action_no_jobs=ignore action_unknown=deny
expect none job_of "$U2"
refused 'several jobs' job_of "$U1"
use_options join_container=false
login "$U1" "test -e $CONFIG"
use_options service=login
expect none job_of "$U2"
use_options action_no_jobs=allow
refused 'set up wrongly' job_of "$U1"
expect none job_of root
use_options "spool=$WORK/absent"
refused 'jobs cannot be found' job_of "$U1"
use_options

# Without cgroups too, a login is suspended, measured and killed with its job.
linger
scontrol suspend "$job"
eventually TTT states
expect "$older" job_of "$U1"
scontrol resume "$job"
eventually SSS states
login "$U1" 'head -c 64M /dev/zero >/dev/null'
scancel "$job"
eventually "$older" squeue -h -o %i
all_dead
written=$(sacct -nP -j "$job.extern" -o MaxDiskWrite)
[[ $written == 6[45].*M ]] || fail "the login wrote $written"
expect older login "$U1" 'cat /tmp/name'

# A step that does not answer keeps nobody waiting for long.
step=$(find "$CLUSTER/spool/agent-n1/logins" -type s | sed 's/.*\.//')
mapfile -t stopped < <(pgrep -f "allot-step $CLUSTER/spool/agent-n1 $step")
kill -STOP "${stopped[@]}"
refused "you cannot be added to job $older" job_of "$U1"
kill -CONT "${stopped[@]}"
scancel "$older"
eventually '' squeue -h
refused 'you have no active jobs on this node' job_of "$U1"

# With cgroups. A prolog that runs in the job is in the same ones as a login.
sed -i 's/linuxproc/cgroup/; s/=Contain/=RunInJob/' "$CONFIG"
printf '%s\n' TaskPlugin=task/cgroup SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory >>"$CONFIG"
# shellcheck disable=SC2016 # The prolog expands it.
printf '%s\n' '#!/bin/sh' 'sleep 600 &' 'echo $! >'"$shared/prolog.pid" >"$WORK/etc/prolog"
chmod +x "$WORK/etc/prolog"
echo Prolog=prolog >>"$CONFIG"
echo ConstrainRAMSpace=yes >"$WORK/etc/cgroup.conf"
allot down --dir "$CLUSTER"
revive
start_job enclosed
daemon=$(<prolog.pid)
if cmp -s "/proc/$daemon/cgroup" "/proc/$(pid_of agent-n1)/cgroup"; then
  kill "$daemon"
  echo 'skipped in part: this machine gives jobs no cgroups'
  exit
fi
linger
grep -q extern "/proc/$daemon/cgroup"
cmp "/proc/$daemon/cgroup" "/proc/$(head -n 1 pids)/cgroup"
echo "$daemon" >>pids
scancel "$job"
eventually '' squeue -h
all_dead

# A prolog that the job's memory is too small for does not drain the node.
printf '%s\n' '#!/bin/sh' 'exec dd if=/dev/zero of=/dev/null bs=80M count=1' >"$WORK/etc/prolog"
job=$(submit --mem=40 --wrap true)
eventually COMPLETED recorded "$job" State
eventually idle sinfo -h -o %T
