#!/usr/bin/env bash
# Usage: bootstrap.sh TARGET RELEASE MIRROR
# Makes TARGET/guest (a bare host with a local apt repository) and TARGET/builder (the same, with compilers).
set -euxo pipefail
target=$1 release=$2 mirror=$3
guest=$target/guest builder=$target/builder
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

installed=(
    linux-image-amd64 initramfs-tools zstd busybox systemd-sysv udev dbus kmod openssh-server python3 procps
    iproute2 iputils-ping network-manager ifupdown isc-dhcp-client netplan.io dnsmasq-base xz-utils gpgv netbase
)
offered=(
    rdma-core ibverbs-providers ibverbs-utils rdmacm-utils infiniband-diags perftest python3-pyverbs opensm
    libfabric1 libfabric-bin mstflint srptools nvme-cli open-iscsi nfs-common nfs-kernel-server opa-fm
    ifupdown2 dracut-core dracut-network targetcli-fb python3-apt firewalld
)
build_tools=(linux-headers-amd64 gcc make dkms apt-utils cpio busybox-static)
if [ "$release" = bookworm ]; then
    offered+=(slurmctld slurm-client prometheus-node-exporter ucx-utils bind9-utils sudo)
    build_tools+=(dnf zypper rpm createrepo-c gnupg dpkg-dev genisoimage ibsim-utils prometheus)
fi

keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# Ubuntu's keyring package can be older than the release. Debian 12's own knows its successor.
if ! gpg --no-default-keyring --show-keys "$keyring" | grep "/$release)" >/dev/null; then
    mmdebstrap --variant=extract --include=debian-archive-keyring --keyring="$keyring" bookworm "$target/keys" "$mirror"
    keyring=$target/keys$keyring
fi

# shellcheck disable=SC2016
mmdebstrap --mode=root --variant=minbase --keyring="$keyring" --include="${installed[*]}" \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' --aptopt='APT::Install-Recommends "false"' \
    --essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
    --essential-hook='printf "MODULES=list\nCOMPRESSLEVEL=1\n" > "$1/etc/initramfs-tools/conf.d/lab"' \
    "$release" "$guest" "$mirror"

cp -a "$guest" "$builder"
echo "deb $mirror $release main" >"$builder/etc/apt/sources.list"
printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$builder/usr/sbin/policy-rc.d"
mount -t proc proc "$builder/proc"
mount --rbind /dev "$builder/dev"
chroot "$builder" apt-get update

repository=$guest/srv/packages
mkdir -p "$repository"
chroot "$builder" apt-get install -y --download-only "${offered[@]}"
chroot "$builder" apt-get install -y --download-only cloud-init  # Debian 13's conflicts with firewalld.
mv "$builder"/var/cache/apt/archives/*.deb "$repository"
chroot "$builder" apt-get install -y "${build_tools[@]}"
mount --bind "$repository" "$builder/mnt"
chroot "$builder" sh -c 'cd /mnt && apt-ftparchive packages . > Packages && apt-ftparchive release . > Release'

# Debian's kernels omit Soft-iWARP, so it is built from their source.
series=$(basename "$guest"/lib/modules/* | cut -d. -f1,2)
chroot "$builder" sh -c "cd /tmp && apt-get download linux-source-$series"
mkdir "$builder/usr/src/siw"
dpkg-deb --fsys-tarfile "$builder"/tmp/linux-source-*.deb | tar -xO "./usr/src/linux-source-$series.tar.xz" |
    xz -dT0 | tar -x -C "$builder/usr/src/siw" --strip-components=5 "linux-source-$series/drivers/infiniband/sw/siw"
chroot "$builder" make -j2 -C "/lib/modules/$(basename "$guest"/lib/modules/*)/build" M=/usr/src/siw CONFIG_RDMA_SIW=m
rm "$builder"/tmp/*.deb
chroot "$builder" apt-get clean
