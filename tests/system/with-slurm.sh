#!/usr/bin/env bash
# Runs a command while a one-node SLURM listens on loopback, then removes it.
# A job whose processes together outgrow the memory that it asked for is killed.
set -euo pipefail

conf=/etc/slurm/slurm.conf  # a job's inner srun looks only here
if [[ -e $conf || -L $conf || -n ${SLURM_CONF:-} ]]; then
    echo "This machine has a SLURM configuration already, and this check will not touch it." >&2
    exit 1
fi
for program in slurmctld slurmd sbatch munged mungekey; do
    command -v $program > /dev/null || { echo "$program is missing: install slurmctld, slurmd, slurm-client and munge." >&2; exit 1; }
done
[[ $EUID == 0 ]] || { echo "Starting SLURM needs root." >&2; exit 1; }

dir=$(mktemp -d)
chmod 755 "$dir"
mkdir "$dir"/{state,spool,run,log}
stop() {
    timeout 10 scancel --user root 2> /dev/null || true
    for file in "$dir"/run/{slurmd,slurmctld,munged}.pid; do
        if [[ -s $file ]]; then
            pid=$(< "$file")
            kill "$pid" 2> /dev/null || true
            timeout 10 tail --pid "$pid" --sleep-interval 0.2 --follow /dev/null || true
        fi
    done
    rm -rf "$conf" "$dir"
}
trap stop EXIT

host=$(hostname -s)
mkdir -p "$(dirname $conf)"
cat > $conf <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
SlurmdUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/run/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/run/slurmctld.pid
SlurmdPidFile=$dir/run/slurmd.pid
SlurmctldLogFile=$dir/log/slurmctld.log
SlurmdLogFile=$dir/log/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
JobAcctGatherFrequency=task=1
AccountingStorageType=accounting_storage/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=86400
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000 State=UNKNOWN
PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF

mungekey --create --keyfile "$dir/munge.key"
munged --force --key-file "$dir/munge.key" --socket "$dir/run/munge.sock" --pid-file "$dir/run/munged.pid" \
    --log-file "$dir/log/munged.log" --seed-file "$dir/run/munged.seed"
slurmctld -c
slurmd -c
for _ in {1..60}; do
    [[ $(sinfo --noheader --format %t 2> /dev/null) == idle ]] && break
    sleep 0.5
done
"$@"
