# shellcheck shell=bash
# For the tests of what workflow tools send and parse. It starts a cluster on which U1 has the account
# `science`, and from then on Slurm's commands run as U1, except under `command`.

# shellcheck source=tests/system/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

need_root
echo 'NodeName=g1 Name=gpu Type=a100 File=/dev/tty[0-3]' >"$WORK/etc/gres.conf"
start_cluster <<'CONF'
ClusterName=lab
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,qos
AccountingStorageTRES=gres/gpu
JobAcctGatherType=jobacct_gather/linux
GresTypes=gpu
NodeName=n[1-2] CPUs=4 RealMemory=4000 Features=fast
NodeName=g1 CPUs=8 RealMemory=16000 Gres=gpu:a100:4
PartitionName=batch Nodes=n[1-2] Default=YES MaxTime=1-00:00:00
PartitionName=gpu Nodes=g1 MaxTime=08:00:00
CONF

sacct() { as "$U1" sacct "$@"; }
sacctmgr() { as "$U1" sacctmgr "$@"; }
sbatch() { as "$U1" sbatch "$@"; }
scancel() { as "$U1" scancel "$@"; }
scontrol() { as "$U1" scontrol "$@"; }
sinfo() { as "$U1" sinfo "$@"; }
squeue() { as "$U1" squeue "$@"; }
srun() { as "$U1" srun "$@"; }
sprio() { as "$U1" sprio "$@"; }
sreport() { as "$U1" sreport "$@"; }
sshare() { as "$U1" sshare "$@"; }

command sacctmgr -i add account science >/dev/null
command sacctmgr -i add user "$U1" account=science >/dev/null

export STAMP='[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}'

# matches PATTERN COMMAND...: it succeeds, and all that it prints matches the regular expression.
matches() {
  local pattern="^($1)\$" got
  shift
  got=$("$@") || fail "$* exited with $?"
  [[ $got =~ $pattern ]] || fail "$* printed '$got', which is not like '$pattern'"
}

# both COMMAND...: with its standard error in its output.
both() { "$@" 2>&1; }

# words COMMAND...: its output on one line, with single spaces.
words() { "$@" | xargs; }

# sorted COMMAND...
sorted() { "$@" | sort; }

# announced ARGUMENT...: print the id of a job of which sbatch says nothing but that it was submitted.
announced() {
  local reply
  reply=$(sbatch "$@" 2>&1) || fail "sbatch said '$reply'"
  [[ $reply =~ ^'Submitted batch job '([0-9]+)$ ]] || fail "sbatch said '$reply'"
  echo "${BASH_REMATCH[1]}"
}

# only_pairs COMMAND...: it prints something, and each word of it is Key=Value.
only_pairs() {
  local text
  text=$("$@") || fail "$* exited with $?"
  [[ -n $text ]] || fail "$* printed nothing"
  if tr -s ' ' '\n' <<<"$text" | grep -v '^[^=]\+='; then fail "$* printed words that are not Key=Value"; fi
}
