#!/usr/bin/env bash
# Usage: bullseye.sh TARGET BASE_TREES MIRROR
# Debian 11 with systemd 247. It gets the base's kernel, since the lab's adapter does not build for its own.
set -euxo pipefail
target=$1 base=$2 mirror=$3
guest=$target/guest
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

installed=(systemd-sysv udev dbus kmod openssh-server python3 procps iproute2 iputils-ping netplan.io netbase)
offered=(
    rdma-core ibverbs-providers ibverbs-utils rdmacm-utils infiniband-diags perftest python3-pyverbs opensm
    libfabric-bin mstflint python3-apt
)

mmdebstrap --mode=root --variant=minbase --keyring="$base/guest/usr/share/keyrings/debian-archive-keyring.gpg" \
    --include="${installed[*]}" --dpkgopt=force-unsafe-io --aptopt='APT::Install-Recommends "false"' \
    bullseye "$guest" "$mirror"
cp -a "$base/guest/lib/modules" "$guest/lib/"
cp -a "$base"/guest/boot/vmlinuz-* "$guest/boot/"
ln -s "$base/builder" "$target/builder"

# Its netplan 0.101 is older than any of Ubuntu 22.04's. The base's generator runs here with libraries of its own.
netplan=/usr/local/lib/netplan
mkdir "$guest$netplan"
for path in /usr/libexec/netplan/generate $(chroot "$base/guest" ldd /usr/libexec/netplan/generate | grep -o '/[^ ]*'); do
    chroot "$base/guest" cat "$path" | install -m 755 /dev/stdin "$guest$netplan/${path##*/}"
done
cat >"$guest/lib/netplan/generate" <<END
#!/bin/sh
exec $netplan/ld-linux-x86-64.so.2 --library-path $netplan --argv0 "\$0" $netplan/generate "\$@"
END

chroot "$guest" apt-get update
chroot "$guest" apt-get install -y --download-only "${offered[@]}"
mkdir "$guest/srv/packages"
mv "$guest"/var/cache/apt/archives/*.deb "$guest/srv/packages"
rm -r "$guest"/var/lib/apt/lists/*
mount --bind "$guest/srv/packages" "$base/builder/mnt"
chroot "$base/builder" sh -c 'cd /mnt && apt-ftparchive packages . > Packages && apt-ftparchive release . > Release'
