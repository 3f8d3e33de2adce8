#!/usr/bin/env bash
# Usage: emulating.sh QEMU_TREE COMMAND...
# Runs the command where arm64 programs start. From Linux 6.7 a user namespace has a binfmt_misc of its own, so the
# machine's stays as it is. Before 6.7 the mount fails.
set -eu

if [ "$1" = --inside ]; then
    qemu=$2
    shift 2
    mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    sed "s|:/usr/libexec/|:$qemu/usr/libexec/|" "$qemu/usr/lib/binfmt.d/qemu-aarch64.conf" >/proc/sys/fs/binfmt_misc/register
    exec "$@"
fi

# Packages need all users, and only a process outside the namespace can map those.
# shellcheck disable=SC2016
unshare --user sh -c 'until grep -q . /proc/self/gid_map; do sleep 0.01; done; exec "$@"' - \
    unshare --mount --pid --fork --kill-child --mount-proc bash "$0" --inside "$@" <&0 &
while [ /proc/$!/ns/user -ef /proc/self/ns/user ]; do sleep 0.01; done
for map in uid_map gid_map; do echo '0 0 65536' >/proc/$!/$map; done
wait $!
