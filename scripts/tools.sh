#!/usr/bin/env bash
# Installs what the named jobs lack, and says so first.
# Usage: tools.sh image|demo|test|arm64|lint|bench|dist...
set -euo pipefail

tools_dir=${XDG_CACHE_HOME:-$HOME/.cache}/rackwake/tools
# The order of internal/lab/tools.
PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$tools_dir/bin:$PATH:/usr/sbin:/sbin

# Each entry is a program or a file, then the package that holds it.
image_debs=(dpkg-deb:dpkg /usr/share/keyrings/debian-archive-keyring.gpg:debian-archive-keyring)
guest_debs=(
	qemu-system-x86_64:qemu-system-x86 /usr/share/OVMF/OVMF_CODE_4M.fd:ovmf
	mmdebstrap:mmdebstrap gpg:gpg newuidmap:uidmap fakeroot:fakeroot sfdisk:fdisk mke2fs:e2fsprogs
	mkfs.vfat:dosfstools mcopy:mtools syslinux:syslinux zstd:zstd
)
test_debs=(
	qemu-img:qemu-utils /usr/lib/ipxe/qemu/efi-virtio.rom:ipxe-qemu xorriso:xorriso sgdisk:gdisk
	systemd-analyze:systemd skopeo:skopeo xz:xz-utils cpio:cpio ip:iproute2 curl:curl git:git ignition-validate:ignition
	chromium:chromium ipmitool:ipmitool ipmi_sim:openipmi dnsmasq:dnsmasq-base /usr/lib/ipxe/snponly.efi:ipxe /usr/lib/python3/dist-packages/sushy:python3-sushy
	/usr/lib/python3/dist-packages/heat:python3-heat ansible-inventory:ansible-core gcc:gcc /usr/include/stdlib.h:libc6-dev
)
arm64_debs=(qemu-aarch64:qemu-user qemu-system-aarch64:qemu-system-arm /usr/share/AAVMF/AAVMF_CODE.fd:qemu-efi-aarch64)
dist_debs=(/usr/share/ca-certificates/mozilla:ca-certificates)
bench_debs=(curl:curl zstd:zstd)
cluster_condas=(
	etcd:etcd kube-apiserver:kubernetes-server=1.34 kube-controller-manager:kubernetes-server=1.34 kube-scheduler:kubernetes-server=1.34
	kubelet:kubernetes-node=1.34 kubeadm:kubernetes-node=1.34 kubectl:kubernetes-client=1.34 helm:kubernetes-helm
)
test_condas=(weed:seaweedfs prometheus:prometheus)
lint_condas=(golangci-lint:golangci-lint=2.12 helm:kubernetes-helm)

fail() {
	echo "$*" >&2
	exit 1
}

# missing prints the packages of the entries that are not there.
missing() {
	for entry; do
		case ${entry%%:*} in
		/*) [ -e "${entry%%:*}" ] ;;
		*) command -v "${entry%%:*}" >/dev/null ;;
		esac || echo "${entry#*:}"
	done | sort -u | xargs
}

install_debs() {
	local packages as_root=()
	read -ra packages <<<"$(missing "$@")"
	[ ${#packages[@]} -gt 0 ] || return 0
	command -v apt-get >/dev/null || fail "There is no apt-get. Install your system's equivalents of: ${packages[*]}"
	if [ "$(id -u)" = 0 ]; then
		echo "Installing with apt-get: ${packages[*]}"
	else
		command -v sudo >/dev/null || fail "There is no sudo. As root, run: apt-get install ${packages[*]}"
		echo "Using sudo to install with apt-get: ${packages[*]}"
		as_root=(sudo --)
	fi
	# One broken third-party source fails the update, and seldom the install.
	"${as_root[@]}" apt-get -qq update || echo "Going on with the package lists that there are."
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
		install --yes --no-install-recommends "${packages[@]}"
}

# find_conda sets $conda to a client for conda-forge.
find_conda() {
	local own=$tools_dir-installer/micromamba release=2.9.0-0 platform digest
	for conda in micromamba mamba conda "$own"; do
		if command -v "$conda" >/dev/null; then return; fi
	done
	case $(uname -sm) in
	"Linux x86_64") platform=linux-64 digest=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3 ;;
	"Linux aarch64") platform=linux-aarch64 digest=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7 ;;
	*) fail "Install micromamba, then try again." ;;
	esac
	install_debs curl:curl /etc/ssl/certs/ca-certificates.crt:ca-certificates
	local url=${MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/$release/micromamba-$platform}
	echo "Fetching micromamba, which installs conda-forge's packages, from $url"
	curl --fail --silent --show-error --location --create-dirs --output "$own.part" "$url" ||
		fail "Cannot fetch micromamba. Put it on PATH, or name a copy in MICROMAMBA_URL."
	# A copy that the user names may be of any release.
	if [ -z "${MICROMAMBA_URL:-}" ] && ! sha256sum --check --status <<<"$digest  $own.part"; then
		rm "$own.part"
		fail "The file from $url is not micromamba $release: its SHA-256 is not $digest."
	fi
	chmod +x "$own.part"
	mv "$own.part" "$own"
}

install_condas() {
	local packages verb=create
	read -ra packages <<<"$(missing "$@")"
	[ ${#packages[@]} -gt 0 ] || return 0
	echo "Installing from conda-forge into $tools_dir: ${packages[*]}"
	find_conda
	if [ -d "$tools_dir/conda-meta" ]; then verb=install; fi
	"$conda" "$verb" --quiet --yes --prefix "$tools_dir" --override-channels --channel conda-forge "${packages[@]}"
}

# unpack takes one program out of a package that would take over the machine's network if it were installed.
unpack() {
	local name=$1 package=$2 path=$3 library=$4 scratch
	if command -v "$name" >/dev/null; then return; fi
	mkdir -p "$tools_dir/bin"
	if [ -x "$path" ]; then
		ln -s "$path" "$tools_dir/bin/$name"
		return
	fi
	# shellcheck disable=SC2086
	install_debs $library
	echo "Unpacking $name from the package $package into $tools_dir"
	scratch=$(mktemp -d)
	(cd "$scratch" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package" && dpkg-deb -x ./*.deb .)
	install "$scratch$path" "$tools_dir/bin/$name"
	rm -r "$scratch"
}

debs=() condas=()
for job; do
	case $job in
	image) debs+=("${image_debs[@]}") ;;
	demo) debs+=("${image_debs[@]}" "${guest_debs[@]}") ;;
	test) debs+=("${image_debs[@]}" "${guest_debs[@]}" "${test_debs[@]}") condas+=("${cluster_condas[@]}" "${test_condas[@]}") ;;
	arm64) debs+=("${arm64_debs[@]}") ;;
	lint) condas+=("${lint_condas[@]}") ;;
	bench) debs+=("${bench_debs[@]}") condas+=("${cluster_condas[@]}") ;;
	dist) debs+=("${image_debs[@]}" "${dist_debs[@]}") condas+=(helm:kubernetes-helm) ;;
	*) fail "Unknown job \"$job\"; use image, demo, test, arm64, lint, bench or dist." ;;
	esac
done
install_debs "${debs[@]}"
install_condas "${condas[@]}"
if [[ " $* " == *" test "* ]]; then
	unpack nmcli network-manager /usr/bin/nmcli "/usr/share/doc/libnm0:libnm0 /usr/share/doc/libpolkit-agent-1-0:libpolkit-agent-1-0"
	# After Debian 12 the generator is a package of its own.
	netplan=netplan.io library=libnetplan0
	if [ -n "$(apt-cache search --names-only '^libnetplan1$' 2>/dev/null)" ]; then netplan=netplan-generator library=libnetplan1; fi
	unpack netplan-generate "$netplan" /usr/libexec/netplan/generate "/usr/share/doc/$library:$library"
fi
left=$(missing "${debs[@]}" "${condas[@]}")
[ -z "$left" ] || fail "These packages did not bring the programs that they should hold: $left"
