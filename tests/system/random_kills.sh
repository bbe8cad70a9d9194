#!/bin/bash
# SIGKILLs the controller and agents at random under a stream of submissions. Every acknowledged job must run
# exactly once, under an id of its own, and keep its exit code. SEED and ROUNDS vary the run.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

seed=${SEED:-1}
rounds=${ROUNDS:-40}
daemons=(controller controller login agent-n1 agent-n2 agent-n3)
echo "seed $seed, $rounds rounds"

start_cluster <<<'SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=n[1-3] CPUs=4
PartitionName=main Nodes=ALL Default=YES'

# Some jobs end at once, and some outlast a restart.
cat >job.sh <<'SCRIPT'
#!/bin/sh
echo "$SLURM_JOB_NAME ${SLURM_ARRAY_TASK_ID:-0} $SLURM_JOB_ID" >>runs
[ "$2" = 0 ] || sleep "0.0$2"
exit $(($1 + ${SLURM_ARRAY_TASK_ID:-0}))
SCRIPT

# Writes a line to `promised` for each job and task: its name, its id as sacct shows it, and its exit code.
keep_submitting() {
  local count=0 name code id task
  RANDOM=$((seed * 10 + $1))
  until [[ -e enough ]]; do
    name=job-$1-$((count += 1))
    code=$((RANDOM % 3 == 0 ? 0 : RANDOM % 200))
    local job=(-J "$name" -o /dev/null job.sh "$code" $((RANDOM % 4 == 0 ? RANDOM % 10 : 0)))
    if ((RANDOM % 8 == 0)); then
      id=$(submit --array=0-4 "${job[@]}")
      for task in 0 1 2 3 4; do echo "$name|${id}_$task|$((code + task)):0" >>promised; done
    else
      id=$(submit "${job[@]}")
      echo "$name|$id|$code:0" >>promised
    fi
  done
}

export ALLOT_TIMEOUT=200
touch promised runs
at_exit touch "$PWD/enough"
submitters=()
for number in 1 2; do
  keep_submitting "$number" &
  submitters+=($!)
done

has_run_past() { (($(wc -l <runs) > $1)) && echo yes; }
RANDOM=$seed
for ((round = 0; round < rounds; round++)); do
  eventually yes has_run_past $(($(wc -l <runs) + RANDOM % 10)) # Strike only while work is flowing.
  declare -A victims=()
  for ((count = RANDOM % 3; count >= 0; count--)); do victims[${daemons[RANDOM % ${#daemons[@]}]}]=1; done
  crash "${!victims[@]}"
  revive
done
touch enough
for submitter in "${submitters[@]}"; do wait "$submitter" || fail 'a submission was not acknowledged'; done
PATIENCE=300 eventually '' squeue -h

repeated() { cut -d"$1" -f"$2" "$3" | sort | uniq -d; }
expect '' repeated '|' 2 promised # No id was acknowledged twice,
expect '' repeated ' ' 3 runs     # or given to two runs,
expect '' repeated ' ' 1,2 runs   # and nothing ran twice.
expect "$(cut -d'|' -f1 promised | sort)" sort <(cut -d' ' -f1 runs)

sacct -nPX --duplicates -S now-1day -o JobName,JobID,ExitCode | sort >recorded
sort promised | diff - recorded || fail 'history differs from what was acknowledged'
eventually '' find "$CLUSTER" -path '*/claims/*' -name '*.batch'
echo "$(wc -l <runs) jobs ran exactly once"
