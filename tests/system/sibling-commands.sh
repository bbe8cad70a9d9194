#!/usr/bin/env bash
# -M on every command, between two clusters in one database. The commands are run on `east`.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/postgres.bash
source "$SOURCE_DIR/tests/system/postgres.bash"

both() { "$@" 2>&1; }
first_line() { "$@" | sed -n 1p; }
sorted() { "$@" | sort | xargs; }
state_on() { squeue -M "$1" -h -t all -j "$2" -o %T; }

start_postgres
echo "StateStore=$database_uri" >"$WORK/etc/allot.conf"
for name in west east; do
  CLUSTER=$WORK/$name CONFIG=$WORK/etc/$name.conf
  start_cluster <<END
ClusterName=$name
SlurmctldHost=$name-head
DefMemPerCPU=10
NodeName=${name}1 CPUs=2 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES DefaultTime=60
PartitionName=$name Nodes=ALL
END
done
eventually 'east|east-head west|west-head' sorted sacctmgr -nP show cluster format=Cluster,ControlHost
expect "$(cat "$WORK/west/run/port")|west1" sacctmgr -nP show cluster west format=ControlPort,NodeNames

echo 'A job goes to the cluster that is named, and its commands speak to that one.'
# shellcheck disable=SC2016
expect 'Submitted batch job 1 on cluster west' \
  sbatch -M west --wait -o first --wrap 'echo $SLURM_CLUSTER_NAME; srun printenv SLURMD_NODENAME'
expect $'west\nwest1' cat first
status=0
SLURM_CLUSTERS=WEST submit --wait --wrap 'exit 3' >second || status=$?
expect '2;west 3' echo "$(cat second)" "$status"
expect 1 submit --wait --wrap true
[[ $(both sbatch -M west --test-only --wrap true) == *'west1 in partition main on cluster west' ]]

echo 'Among several, it goes where it would start first.'
expect '2;east' submit -M west,east -n2 -J filler --wrap 'sleep 600'
eventually RUNNING state_on east 2
expect '3;west' submit -M all -n2 -J filler --wrap 'sleep 600'
eventually RUNNING state_on west 3
[[ $(both submit -M all -p west -J waiter --wrap true) == *'Problem with submit to cluster east: '*$'\n4;west' ]]
refused "Can't run on any of the specified clusters" sbatch -M all -p neither --wrap true
refused "also has 'west'" sbatch -M north --wrap true

echo 'Listings.'
expect $'CLUSTER: east\nJOBID CLUSTER\n2 east\n\nCLUSTER: west\nJOBID CLUSTER\n3 west' \
  squeue -M all -t R -O 'JobID:0 ,Cluster:0'
expect 2 squeue -h -o %i
expect 4 squeue -M all -h -j 4 -o %i
refused 'Invalid job id' squeue -M all -j 99
expect 3 squeue -M all -h -w west1 -o %i
refused 'Invalid node name' squeue -M west -w east1
expect $'west west1\neast east1' sinfo -M west,east -h -p main -o '%V %N'
expect '4 west' sprio -M west -h -o '%i %c'
expect 'CLUSTER: west' first_line sshare -M west
expect 'CLUSTER: east CLUSTER: west east west' sorted sshare -M all -nP -U -a -o Cluster
[[ $(sdiag -M west) == *'Jobs submitted: 4'* ]]
for command in sprio sdiag 'scontrol ping'; do
  # shellcheck disable=SC2086
  refused 'Only one cluster' $command -M all
done

echo 'Changes.'
expect 'Slurmctld(primary) at west-head is UP' scontrol -M west ping
scontrol -M west update JobId=4 Name=renamed
expect renamed squeue -M west -h -j 4 -o %j
[[ $(printf '%s\n' 'cluster west' ping 'cluster east' ping | scontrol) == *west-head*east-head* ]]
if ((EUID == 0)); then
  refused 'denied' as "$U1" scancel -M west 4
  expect '5;west' as "$U1" sbatch --parsable -H -M west --wrap true
  expect "$U1" squeue -M west -h -j 5 -o %u
fi
scancel -M west 2 4
expect CANCELLED state_on west 4
expect RUNNING state_on east 2
scancel -M all -n filler
eventually CANCELLED state_on east 2
eventually CANCELLED state_on west 3

echo 'Steps stay on this cluster.'
refused 'srun can use only this cluster' srun -M west true
refused 'srun can use only this cluster' srun -M west --jobid=1 true
[[ $(printf '%s\n' 'cluster wset' ping | both scontrol) != *east-head* ]] || fail 'scontrol went on with the wrong cluster'
refused 'srun can use only this cluster' srun -M west --test-only true
refused 'salloc can use only this cluster' salloc -M west true
expect $'srun: warning: srun can use only this cluster, so the job is for east\neast1' \
  both srun -M all printenv SLURMD_NODENAME
refused 'not supported' scontrol -M west listpids
refused 'not supported' scontrol -M west wait_job 3

check_history() {
  expect '1|east' sacct -nPX -j 1 -o JobID,Cluster
  expect '2|west|FAILED' sacct -M west -nPX -j 2 -o JobID,Cluster,State
  expect '1|east 1|west' sorted sacct -L -nPX -j 1 -o JobID,Cluster
  local period=(start=now-2hours end=now+2hours format=Cluster)
  expect east sreport -nP cluster utilization "${period[@]}"
  expect west sreport -nP cluster utilization cluster=west "${period[@]}"
  expect $'west\neast' sreport -nP -M west,east cluster utilization "${period[@]}"
  expect $'east\nwest' sreport -nP -a cluster utilization "${period[@]}"
}
echo 'History.'
check_history

echo 'A cluster with no leader keeps its history, and holds up no other.'
CLUSTER=$WORK/west crash controller
eventually 'west|' sacctmgr -nP show cluster west format=Cluster,ControlHost
check_history
ALLOT_TIMEOUT=1 refused 'Unable to contact' squeue -M west
refused 'west has no leader' sinfo -M all
refused east1 sinfo -M all
[[ $(both submit -M all --wrap true) == *'no leader'*';east' ]]
