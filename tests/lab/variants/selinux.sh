#!/usr/bin/env bash
# Usage: selinux.sh TARGET BASE_TREES MIRROR
# The base with Debian's SELinux policy, still permissive: what assemble.sh adds has no labels.
set -euxo pipefail
target=$1 base=$2
guest=$target/guest
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

cp -a "$base/guest" "$guest"
ln -s "$base/builder" "$target/builder"
mount -t proc proc "$guest/proc"
mount --rbind /dev "$guest/dev"
chroot "$guest" apt-get update
chroot "$guest" apt-get install -y selinux-policy-default
chroot "$guest" apt-get clean
rm -r "$guest"/var/lib/apt/lists/*
# Only PAM takes a login out of sshd's own domain.
echo 'UsePAM yes' >"$guest/etc/ssh/sshd_config.d/00-selinux.conf"
chroot "$guest" setfiles -e /proc -e /dev /etc/selinux/default/contexts/files/file_contexts /
