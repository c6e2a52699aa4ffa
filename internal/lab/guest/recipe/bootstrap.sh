#!/bin/sh
# Writes a Debian root tree to standard output, as a tar file.
# Usage: bootstrap.sh root|unshare plain|node|live [MIRROR]
set -eu
mode=$1 variant=$2
shift 2

# cloud-init writes bonds and VLANs for systemd-networkd only through netplan.
packages=systemd-sysv,udev,dbus,kmod,iproute2,e2fsprogs,curl,cloud-init,cloud-guest-utils,netplan.io
packages=$packages,linux-image-cloud-amd64,tiny-initramfs,systemd-boot-efi,syslinux-common
if [ "$variant" = node ]; then
	packages=$packages,containerd,runc,containernetworking-plugins,iptables,conntrack,ethtool
elif [ "$variant" = live ]; then
	packages=$packages,network-manager,ignition,lvm2,mdadm,multipath-tools
fi

# mmdebstrap reads none of the machine's apt settings, but needs those that reach its mirror.
settings=$(apt-config dump | grep -iE '^Acquire::(https?::Proxy|Check-)' || true)

# An initrd that only loads disk drivers saves many seconds of emulated boot.
# INITRD stops the kernel's package from making one for the builder's disks.
# shellcheck disable=SC2016
INITRD=No exec mmdebstrap --mode="$mode" --variant=apt --architectures=amd64 --format=tar --include="$packages" \
	--keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
	--aptopt="Acquire::Retries \"3\"; $settings" \
	--dpkgopt='force-unsafe-io' \
	--dpkgopt='path-exclude=/usr/share/doc/*' \
	--dpkgopt='path-exclude=/usr/share/man/*' \
	--dpkgopt='path-exclude=/usr/share/info/*' \
	--dpkgopt='path-exclude=/usr/share/locale/*' \
	--customize-hook='chroot "$1" mktirfs -o /boot/initrd -m no -M no --include-modules=virtio_pci,virtio_blk,virtio_scsi,sd_mod,nvme,ext4 "$(ls "$1/lib/modules")"' \
	--customize-hook='rm "$1/etc/apt/apt.conf.d/99mmdebstrap"' \
	bookworm - "$@"
