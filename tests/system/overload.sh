#!/usr/bin/env bash
# While one user's commands crowd the controller, another's jobs run, no node times out, and nothing is lost.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
need_root

start_cluster <<'CONF'
SlurmdTimeout=5
MaxJobCount=20000
NodeName=n[1-2] CPUs=2
PartitionName=main Nodes=ALL Default=YES
CONF
export ALLOT_TIMEOUT=300
held=3000 readers=40

stop_readers() {
  touch "$WORK/stop"
  wait
}
at_exit stop_readers
seq "$held" | as "$U1" xargs -P 50 -I{} sbatch --parsable --hold -J 'held-{}' --wrap true >ids
expect "$held" eval 'sort -u ids | wc -l'

# Each reader goes on until it is told to stop, and notes how many jobs each listing had.
for reader in $(seq "$readers"); do
  until [[ -e $WORK/stop ]]; do
    as "$U1" squeue -h --me -o '%i %j' | wc -l >>"listed.$reader" || echo failed >>"listed.$reader"
  done &
done
eventually "$readers" eval 'find . -name "listed.*" -size +0 | wc -l'

for _ in 1 2 3 4 5; do
  as "$U2" sbatch -Q --wait --wrap true
  expect $'0\n1' eval "as $U2 srun -N2 printenv SLURM_PROCID | sort"
done
as "$U1" sbatch -Q --wait --wrap true

# More of one user's queries than history has room for are all answered, and so is another's.
head -n 300 ids | as "$U1" xargs -P 300 -I{} sacct -nPX -j {} -o JobName >found &
eventually 10 eval "as $U2 sacct -nPX -s CD -S now-1hour -E now -o JobID | wc -l"
wait $!
expect 300 eval 'sort -u found | wc -l'

stop_readers
expect "$held" eval 'sort -u listed.*'
eventually idle sinfo -h -o %T
if grep 'lost agent' "$CLUSTER/log/controller.log"; then fail 'an agent was dropped'; fi

mean_wait() { sdiag | sed -nE "s/^\t$1 +mean_wait:([0-9]+).*/\1/p"; }
(($(mean_wait "$U1") > 0)) || fail "sdiag does not show that $U1 waited"
expect 1 eval "sdiag | grep -cE 'Waiting: +0 '"
