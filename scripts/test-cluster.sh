#!/usr/bin/env bash
# Start or stop a one-node Slurm cluster on 127.0.0.1, for the tests. Run it as root, with Debian's
# slurmctld, slurmd, slurm-client and munge installed. It keeps everything in DIR and leaves any
# other Slurm or munge on the machine alone.
#
#   export SLURM_CONF=$(scripts/test-cluster.sh start DIR)
#   scripts/test-cluster.sh stop DIR
set -euo pipefail

[[ $# == 2 && $1 =~ ^(start|stop)$ ]] || { echo "usage: $0 start|stop DIR" >&2; exit 2; }
mkdir -p "$2"
dir=$(realpath "$2")
export SLURM_CONF=$dir/slurm.conf PATH=$PATH:/usr/sbin

stop() {
    [[ -f $dir/slurmctld.pid ]] && { timeout 10 scancel --me || true; }
    for daemon in slurmctld slurmd munged; do
        pid=$(cat "$dir/$daemon.pid" 2>/dev/null) || continue
        if [[ $(cat "/proc/$pid/comm" 2>/dev/null) == "$daemon" ]]; then
            kill "$pid"
            timeout 10 tail --pid="$pid" -s 0.1 -f /dev/null || kill -KILL "$pid" || true
        fi
        rm -f "$dir/$daemon.pid"
    done
}

start() {
    stop
    chmod 755 "$dir"
    mkdir -p "$dir/state" "$dir/spool"
    mungekey --create --force --keyfile="$dir/munge.key"
    munged --force --key-file="$dir/munge.key" --socket="$dir/munge.socket" \
        --pid-file="$dir/munged.pid" --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"
    cat >"$SLURM_CONF" <<CONF
ClusterName=stancemap-test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$dir/munge.socket
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=1
ReturnToService=2
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=65536
PartitionName=test Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
    slurmctld -c
    slurmd -c -N localhost
    for _ in $(seq 60); do
        [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]] && return
        sleep 0.5
    done
    tail "$dir"/*.log
    stop
    return 1
}

"$1" >&2
[[ $1 == stop ]] || echo "$SLURM_CONF"
