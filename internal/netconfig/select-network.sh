#!/bin/sh
# Gives NetworkManager the profiles that are meant for this host.
# Usage: select-network SOURCE TARGET [CARDS [SECONDS]]
set -eu
source=$1 target=$2 cards=${3:-/sys/class/net} seconds=${4:-15}

# Prints "mac=name" for each real card. No bond has changed an address yet.
own_cards() {
	for card in "$cards"/*; do
		if [ -e "$card/device" ] && read -r mac <"$card/address"; then
			echo "$mac=${card##*/}"
		fi
	done
}

matching_tables() {
	for entry in $(own_cards); do
		grep -l "^${entry%%=*}=" "$source"/host*/mac_interface.ini || true
	done
	for table in "$source"/host*/mac_interface.ini; do
		if [ -e "$table" ] && [ ! -s "$table" ]; then
			echo "$table"
		fi
	done
}

# A slow driver may still be bringing up its cards.
tables=$(matching_tables)
while [ -z "$tables" ] && [ "$seconds" -gt 0 ]; do
	sleep 1
	seconds=$((seconds - 1))
	tables=$(matching_tables)
done
if [ -z "$tables" ]; then
	echo "No static network is meant for this host, so it uses DHCP."
	exit 0
fi

umask 077
mkdir -p "$target"
rm -f "$target/default_connection.nmconnection"
for table in $tables; do
	folder=${table%/*}
	for profile in "$folder"/*.nmconnection; do
		while IFS= read -r line; do
			# A bond's primary port is the one setting that needs a card's real name.
			case $line in primary=*)
				wanted=${line#primary=}
				while IFS='=' read -r mac name; do
					for entry in $(own_cards); do
						if [ "$name" = "$wanted" ] && [ "$mac" = "${entry%%=*}" ]; then
							line=primary=${entry#*=}
						fi
					done
				done <"$table"
				;;
			esac
			printf '%s\n' "$line"
		done <"$profile" >"$target/${folder##*/}-${profile##*/}"
	done
done
