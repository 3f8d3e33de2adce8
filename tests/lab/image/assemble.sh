#!/usr/bin/env bash
# Usage: assemble.sh TARGET TREES PUBLIC_KEY
# Makes TARGET/{root.img,vmlinuz,initrd} from the trees that bootstrap.sh left.
set -euxo pipefail
target=$1 builder=$2/builder public_key=$3
here=$(dirname "$0") root=$target/root initrd=$target/early
export LC_ALL=C

cp -a "$2/guest" "$root"
kernel=$(basename "$root"/lib/modules/*)

rm -rf "$builder/usr/src/softib"
cp -r "$here/../softib" "$builder/usr/src/softib"
chroot "$builder" make -j2 -C "/lib/modules/$kernel/build" M=/usr/src/softib
for name in softib siw; do
    chroot "$builder" strip --strip-debug "/usr/src/$name/$name.ko"
    install -D -m 644 "$builder/usr/src/$name/$name.ko" "$root/lib/modules/$kernel/kernel/lab/$name.ko"
done
chroot "$root" depmod "$kernel"

cp -r --no-preserve=mode,ownership "$here/files/." "$root"
install -D -m 600 "$public_key" "$root/root/.ssh/authorized_keys"
rm -f "$root"/etc/{hostname,resolv.conf} "$root"/etc/ssh/ssh_host_{rsa,ecdsa}_key* "$root"/etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/srv/packages ./' >"$root/etc/apt/sources.list"
chroot "$root" systemctl enable lab-network.service systemd-networkd.service
# Emulation makes each of these cost seconds at boot, or in the middle of a test.
chroot "$root" systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer \
    e2scrub_reap.service fstrim.timer getty-static.service getty@.service serial-getty@.service ldconfig.service \
    systemd-networkd-wait-online.service systemd-hwdb-update.service systemd-journal-catalog-update.service

# The distribution's initramfs starts udev. One that only mounts the disk boots seconds sooner.
mkdir -p "$initrd"/{bin,dev,modules,root}
cp "$builder/bin/busybox" "$initrd/bin/"
ln -s busybox "$initrd/bin/sh"
install -m 755 "$here/init" "$initrd/init"
order=10
while read -r path; do
    xz -dcf "$root$path" >"$initrd/modules/$order.ko"
    order=$((order + 1))
done < <(chroot "$root" modprobe -S "$kernel" --show-depends -a virtio_pci virtio_blk virtio_net crc32c_generic ext4 |
    awk '$1 == "insmod" && !/intel/ && !seen[$2]++ { print $2 }')
(cd "$initrd" && find . | bin/busybox cpio -o -H newc) >"$target/initrd"

install -m 644 "$root/boot/vmlinuz-$kernel" "$target/vmlinuz"
mke2fs -q -t ext4 -O ^metadata_csum -d "$root" "$target/root.img" 4G
chmod 644 "$target"/{initrd,root.img}
rm -rf "$root" "$initrd"
