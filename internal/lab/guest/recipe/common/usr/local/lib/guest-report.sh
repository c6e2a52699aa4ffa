#!/bin/sh
# Prints the line that guest.WaitForReport reads.
set -eu
firmware=bios
if [ -d /sys/firmware/efi ]; then
	firmware=uefi
fi
read -r name </proc/sys/kernel/hostname
root=$(($(stat -f -c '%b * %S' /)))
addresses=$(ip -o address show scope global | while read -r _ link _ address _; do printf ' %s=%s' "$link" "$address"; done)
printf '\nguest report: hostname=%s firmware=%s root-bytes=%s addresses:%s\n' "$name" "$firmware" "$root" "$addresses"
