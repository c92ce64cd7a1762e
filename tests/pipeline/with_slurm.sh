#!/usr/bin/env bash
# Run a command beside a one-node SLURM that exists only for as long as the command does.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail

if [[ $$ != 1 ]]; then
    # Namespaces of its own hide the cluster from the machine, and end every daemon when this script ends.
    exec unshare --net --pid --fork --kill-child --mount-proc "$BASH" "$0" "$@"
fi

ip link set lo up
ip address add 127.0.1.1/8 dev lo  # SLURM resolves no names while 127.0.0.1 is the only address
mount -t tmpfs tmpfs /etc/slurm    # job steps look for the config here, whatever SLURM_CONF says
state_directory=/etc/slurm
node=$(hostname --short)

cat > $state_directory/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=12000
PartitionName=test Nodes=ALL Default=YES
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ProctrackType=proctrack/linuxproc
MinJobAge=86400
MailProg=/bin/true
AuthInfo=socket=$state_directory/munge.socket
StateSaveLocation=$state_directory/controller
SlurmdSpoolDir=$state_directory/node
SlurmctldPidFile=$state_directory/controller.pid
SlurmdPidFile=$state_directory/node.pid
SlurmctldLogFile=$state_directory/controller.log
SlurmdLogFile=$state_directory/node.log
CONF

mungekey --keyfile=$state_directory/munge.key
munged --force --key-file=$state_directory/munge.key --socket=$state_directory/munge.socket --pid-file=$state_directory/munge.pid \
    --seed-file=$state_directory/munge.seed --log-file=$state_directory/munge.log
slurmctld
slurmd
if ! timeout 60 bash -c 'until [[ $(sinfo --noheader --format=%T) == idle ]]; do sleep 0.3; done'; then
    tail $state_directory/*.log >&2
    exit 1
fi
"$@"
