#!/bin/sh
# Makes disk.raw in the current folder. It mounts nothing, so fakeroot is all the privilege it needs.
# Usage: assemble.sh RECIPE_DIR plain|node|live TREE.tar [PROGRAM...]
set -eu
recipe=$1 variant=$2 tar=$3
shift 3
umask 022

root_uuid=7261636b-7761-4b65-8c61-62726f6f7431
esp_start_mib=1 esp_mib=32
root_start_mib=$((esp_start_mib + esp_mib))

# Under emulation the timer check fails on a busy machine, and the other options save seconds.
arguments="root=UUID=$root_uuid rw console=ttyS0,115200 quiet no_timer_check tsc=reliable"
arguments="$arguments edd=off mitigations=off nokaslr cryptomgr.notests audit=0 systemd.show_status=error"

add_files() {
	cp -R "$recipe/$1/." tree/
}

enable() {
	ln -sf "/etc/systemd/system/$1" tree/etc/systemd/system/multi-user.target.wants/
}

customise() {
	add_files common
	enable guest-report.service
	# Login prompts would write over the report; the rest only costs time.
	for unit in getty.target cloud-config.service systemd-logind.service e2scrub_reap.service timers.target \
		systemd-pstore.service dev-hugepages.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
		sys-fs-fuse-connections.mount sys-kernel-config.mount proc-sys-fs-binfmt_misc.automount \
		systemd-binfmt.service modprobe@.service ldconfig.service systemd-sysusers.service \
		systemd-journal-catalog-update.service systemd-journal-flush.service systemd-update-utmp.service; do
		ln -sf /dev/null "tree/etc/systemd/system/$unit"
	done
	ln -sf /lib/systemd/system/multi-user.target tree/etc/systemd/system/default.target
	# These three came from the builder.
	: >tree/etc/resolv.conf
	: >tree/etc/machine-id
	echo localhost >tree/etc/hostname
	echo "UUID=$root_uuid / ext4 defaults 0 0" >tree/etc/fstab
}

use_networkd() {
	ln -sf /lib/systemd/system/systemd-networkd.service tree/etc/systemd/system/multi-user.target.wants/
	mkdir -p tree/etc/systemd/system/network-online.target.wants
	ln -sf /lib/systemd/system/systemd-networkd-wait-online.service tree/etc/systemd/system/network-online.target.wants/
}

customise_node() {
	add_files node
	enable kubelet.service
	install -m 755 "$@" tree/usr/bin/
	find tree/usr/lib/cni -type f ! -name bridge ! -name host-local ! -name loopback -delete
}

# One FAT partition serves both kinds of firmware: syslinux for BIOS and systemd-boot for UEFI.
make_esp() {
	mkdir -p esp/EFI/BOOT esp/loader/entries
	mv tree/boot/vmlinuz-* esp/vmlinuz
	mv tree/boot/initrd esp/initrd
	cp tree/usr/lib/systemd/boot/efi/systemd-bootx64.efi esp/EFI/BOOT/BOOTX64.EFI
	printf 'linux /vmlinuz\ninitrd /initrd\noptions %s\n' "$arguments" >esp/loader/entries/linux.conf
	printf 'default linux\nlabel linux\nlinux /vmlinuz\ninitrd /initrd\nappend %s\n' "$arguments" >esp/syslinux.cfg
	mkfs.vfat -C -F 16 -n ESP -h $((esp_start_mib * 2048)) esp.img $((esp_mib * 1024))
	mcopy -s -i esp.img esp/* ::
	syslinux --install esp.img
}

make_disk() {
	used_mib=$(du -sm tree | cut -f1)
	root_mib=$((used_mib * 5 / 4 + 96))
	truncate -s $((root_start_mib + root_mib + 1))M disk.raw
	sfdisk --quiet --no-tell-kernel disk.raw <<-TABLE
		label: gpt
		start=${esp_start_mib}MiB, size=${esp_mib}MiB, type=uefi, name=esp, attrs=LegacyBIOSBootable
		start=${root_start_mib}MiB, size=${root_mib}MiB, type=linux, name=root
	TABLE
	dd if=tree/usr/lib/syslinux/mbr/gptmbr.bin of=disk.raw bs=440 count=1 conv=notrunc status=none
	dd if=esp.img of=disk.raw bs=1M seek=$esp_start_mib conv=notrunc,sparse status=none
	mke2fs -q -F -t ext4 -b 4096 -L root -U $root_uuid -d tree -E offset=$((root_start_mib << 20)),nodiscard disk.raw ${root_mib}M
}

mkdir tree
tar -xf "$tar" -C tree --numeric-owner --exclude='./dev/*'
customise
case $variant in
plain) use_networkd ;;
node)
	use_networkd
	customise_node "$@"
	;;
live)
	add_files live
	# As on CoreOS, it runs only when asked for.
	rm tree/etc/systemd/system/*.wants/multipathd.*
	;;
esac
make_esp
make_disk
