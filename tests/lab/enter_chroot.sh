#!/usr/bin/env bash
# Usage: enter_chroot.sh TREES FOLDER SCRIPT
# Runs in mount and process namespaces of its own. What the script changes lands in FOLDER/changes.
set -eu
trees=$1 folder=$2 root=$2/root

mount -t overlay overlay -o "lowerdir=$trees/builder,upperdir=$folder/changes,workdir=$folder/work" "$root"
mkdir -p "$root/srv/packages"
mount --bind -o ro "$trees/guest/srv/packages" "$root/srv/packages"
mount --bind "$folder/shared" "$root/mnt"
mount -t proc -o ro proc "$root/proc"
mount --rbind /dev "$root/dev"
exec env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8 chroot "$root" sh -c "$3"
