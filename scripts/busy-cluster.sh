# shellcheck shell=bash
# For `scripts/demo --stay`: a cluster of emulated nodes in the current folder, and made-up work for it.

# Account, name, minutes of time limit, and sbatch's options. One is drawn for each submission.
WORKLOAD=(
  'physics lattice 240 --nodes=8 --exclusive'
  'physics turbulence 180 --nodes=24 --exclusive'
  'physics reconstruct 60 --cpus-per-task=32 --array=1-12'
  'chemistry relax 120 --cpus-per-task=32'
  'chemistry md-equilibrate 90 --partition=gpu --gpus=2 --cpus-per-task=16'
  'chemistry docking 45 --cpus-per-task=16 --array=1-40%10'
  'engineering wing-cfd 150 --nodes=4 --exclusive --licenses=cfd:16'
  'engineering crash-mesh 60 --cpus-per-task=32 --licenses=fem:2'
  'genomics align 30 --cpus-per-task=16 --mem=96G --array=1-16'
  'genomics assemble 200 --cpus-per-task=48 --mem=240G'
  'learning pretrain 240 --partition=gpu --nodes=4 --gpus-per-node=4 --exclusive'
  'learning finetune 90 --partition=gpu --gpus=4 --cpus-per-task=32'
  'learning sweep 40 --partition=gpu --gpus=1 --cpus-per-task=12 --array=1-8'
)
declare -A SHARES=([physics]=30 [chemistry]=20 [engineering]=15 [genomics]=15 [learning]=20)

write_busy_config() {
  echo 'HttpListen=127.0.0.1:0' >allot.conf
  echo 'NodeName=g[01-24] Name=gpu File=/dev/nvidia[0-3]' >gres.conf
  cat >slurm.conf <<'END'
ClusterName=demo
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2048
GresTypes=gpu
Licenses=cfd:64,fem:12,matlab:20
AccountingStorageTRES=gres/gpu
PriorityType=priority/multifactor
PriorityWeightFairshare=10000
PriorityWeightAge=1000
PriorityCalcPeriod=1
NodeName=c[001-192] CPUs=64 RealMemory=262144 Features=epyc
NodeName=g[01-24] CPUs=64 RealMemory=524288 Gres=gpu:4 Features=nvlink
PartitionName=cpu Nodes=c[001-192] Default=YES MaxTime=1-0
PartitionName=gpu Nodes=g[01-24] MaxTime=1-0
END
}

# as_user USER COMMAND...
as_user() {
  if [[ $1 == "$(id -un)" ]]; then "${@:2}"; else setpriv --reuid="$1" --regid="$(id -g "$1")" --init-groups "${@:2}"; fi
}

# Root's demo has the machine's system accounts as its users. Anyone else's has only them.
add_busy_accounts() {
  local user account place=0
  users=()
  for user in daemon bin sys games mail news; do
    ((EUID == 0)) && as_user "$user" sbatch --version &>/dev/null && users+=("$user")
  done
  ((${#users[@]})) || users=("$(id -un)")
  for account in "${!SHARES[@]}"; do
    members[$account]="${users[place % ${#users[@]}]} ${users[(place + 1) % ${#users[@]}]}"
    sacctmgr -iQ add account "$account" fairshare="${SHARES[$account]}"
    sacctmgr -iQ add user "${members[$account]/ /,}" account="$account"
    place=$((place + 1))
  done
}

# submit_some_work: unless the partition that is drawn has enough waiting.
submit_some_work() {
  local account name minutes options owners job partition=cpu
  read -r account name minutes options <<<"${WORKLOAD[RANDOM % ${#WORKLOAD[@]}]}"
  [[ $options != *=gpu* ]] || partition=gpu
  (($(squeue --noheader --states=pending --partition=$partition | wc -l) < 8 + RANDOM % 20)) || return 0
  read -ra options <<<"$options"
  read -ra owners <<<"${members[$account]}"
  local sbatch=(as_user "${owners[RANDOM % 3 / 2]}" sbatch --parsable --account="$account")
  job=$("${sbatch[@]}" --job-name="$name" --time="$minutes" "${options[@]}" --wrap "sleep $((20 + RANDOM % (minutes * 3)))")
  case $((RANDOM % 12)) in
    0) "${sbatch[@]}" --job-name="$name-report" --time=10 --dependency="afterany:$job" --wrap 'sleep 20' ;;
    1) "${sbatch[@]}" --job-name=post-process --time=1 --licenses=matlab:4 --cpus-per-task=8 --wrap 'sleep 300' ;;
  esac >/dev/null
}

stay_busy() {
  local users count
  local -A members
  write_busy_config
  allot up --emulate --config slurm.conf --dir cluster | sed 1!d
  eval "$(allot env --dir cluster)"
  add_busy_accounts
  scontrol update NodeName='c[141-144]' State=DRAIN Reason='Replacing a switch'
  scontrol update NodeName=g17 State=DOWN Reason='GPU fell off the bus'
  scontrol create reservation ReservationName=workshop Nodes='c[185-192]' Users="${users[0]}" StartTime=now Duration=120
  scontrol create reservation ReservationName=firmware Nodes='c[013-018]' Users="${users[0]}" Flags=MAINT \
    StartTime=now+150minutes Duration=45
  for ((count = 0; count < 100; count++)); do submit_some_work; done

  printf '\nThe nodes are emulated, and the work is made up. In another terminal, for commands or a new link:\n\n'
  # shellcheck disable=SC2016 # The user's shell expands it.
  printf '  eval "$(%q env --dir %q)"\n\n' "$(command -v allot)" "$PWD/cluster"
  printf 'Open this link, which works once. Ctrl-C stops the cluster.\n\n  %s\n' "$(allot web)"
  while sleep 2; do submit_some_work; done
}
