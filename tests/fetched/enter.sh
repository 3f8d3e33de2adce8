#!/usr/bin/env bash
# Usage: enter.sh FOLDER SCRIPT [WRAPPER...]
# Runs in mount and process namespaces of its own. What the script changes in FOLDER/tree lands in FOLDER/changes.
set -eu
folder=$1 script=$2 root=$1/root
shift 2

mount -t overlay overlay -o "lowerdir=$folder/tree,upperdir=$folder/changes,workdir=$folder/work" "$root"
mount --bind "$folder/shared" "$root/mnt"
mount --rbind /dev "$root/dev"
exec "$@" unshare --mount --root="$root" --mount-proc=/proc \
    env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8 sh -c "$script"
