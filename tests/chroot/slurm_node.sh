# shellcheck shell=sh
# Sourced in a chroot, in network and host name namespaces of its own. Starts slurmctld with /mnt/slurm.conf.
hostname node1
ip link set lo up
ip address add 192.0.2.1/32 dev lo # Without an address besides 127.0.0.1, nothing resolves.
mkdir -p /etc/slurm /var/spool/slurmd
cp /mnt/slurm.conf /etc/slurm
echo CgroupPlugin=disabled >/etc/slurm/cgroup.conf

await() {
    for _ in $(seq 120); do
        eval "$1" && return
        sleep 1
    done
    tail -n 20 /mnt/*.log >&2
    echo "it never came true that $1" >&2
    return 1
}

await_state() { await "[ \"\$(sinfo --noheader --format=%T)\" = $1 ]"; }
reason() { sinfo --noheader --format=%E; }

set_cable() {
    echo "$1" >/sys/class/infiniband/mlx5_0/ports/1/state
    echo "$2" >/sys/class/infiniband/mlx5_0/ports/1/phys_state
}
pull_cable() { set_cable '1: DOWN' '2: Polling'; }
plug_cable() { set_cable '4: ACTIVE' '5: LinkUp'; }

set_uptime() { echo "$1 0" >/tmp/uptime; }
set_uptime 86400
mount --bind /tmp/uptime /proc/uptime

start_slurmd() { slurmd -D >/mnt/slurmd.log 2>&1 & }

slurmctld -D -i >/mnt/slurmctld.log 2>&1 &
await "grep -q 'Running as primary' /mnt/slurmctld.log"
