#!/usr/bin/env bash
# Builds the packages of docs/packages.md into dist/, here or in the folder that is named. It needs bin/rackwake for this machine.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
export CGO_ENABLED=0
PATH=${XDG_CACHE_HOME:-$HOME/.cache}/rackwake/tools/bin:$PATH

all="linux/amd64 linux/arm64 darwin/amd64 darwin/arm64"
read -ra platforms <<<"${PLATFORMS:-$all}"
registry=${REGISTRY:-localhost}
folder=${1:-.}/dist
for platform in "${platforms[@]}"; do
	if [[ " $all " != *" $platform "* ]]; then
		echo "PLATFORMS names \"$platform\"; choose from: $all" >&2
		exit 1
	fi
done
version=$(bin/rackwake version | awk '{ print $NF }')
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/dist
mkdir "$out"

# licences prints those of Go and of every module in the named programs.
licences() {
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' "$@" | sort -u |
		cat <(echo "Go $(go env GOROOT)") - | while read -r module dir; do
		[ -n "$module" ] || continue
		printf '\n======== %s\n\n' "$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -print0 | sort -z | xargs -0r cat
	done
}

# lay_out fills a folder as /usr is filled, for $GOOS and $GOARCH.
lay_out() {
	local tree=$1 programs=(./cmd/rackwake)
	if [ "$GOOS" = linux ]; then programs+=(./cmd/rackwake-agent); fi
	mkdir -p "$tree/bin" "$tree/share/doc/rackwake"
	go build -ldflags='-s -w' -o "$tree/bin/" "${programs[@]}"
	ln -s rackwake "$tree/bin/kubectl-rackwake"
	cp -r README.md LICENSE docs examples "$tree/share/doc/rackwake"
	licences "${programs[@]}" >"$tree/share/doc/rackwake/THIRD-PARTY-LICENSES"
	if [ "$GOOS" = linux ]; then
		bin/rackwake image build --arch "$machine" --agent "$tree/bin/rackwake-agent" -o "$tree/share/rackwake/discovery-$machine.iso"
		cp "$tree/share/rackwake/discovery-$machine.iso" "$out"
		cp "$tree/bin/rackwake-agent" "$out/rackwake-agent-$machine"
	fi
}

pack_deb() {
	local tree=$1 root=$work/deb-$GOARCH
	install -D -m 644 -t "$root/lib/systemd/system" deploy/debian/rackwake.service
	install -D -m 644 deploy/debian/default "$root/etc/default/rackwake"
	install -D -m 755 -t "$root/DEBIAN" deploy/debian/postinst deploy/debian/prerm
	cp -a "$tree" "$root/usr"
	cp LICENSE "$root/usr/share/doc/rackwake/copyright"
	echo /etc/default/rackwake >"$root/DEBIAN/conffiles"
	sed "s/@VERSION@/$version/; s/@ARCH@/$GOARCH/; s/@SIZE@/$(du -sk --apparent-size "$root" | cut -f1)/" deploy/debian/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$out/rackwake_${version}_$GOARCH.deb" >/dev/null
}

pack_images() {
	local tree=$1 root=$work/image-$GOARCH
	mkdir -p "$root/etc/ssl/certs" "$root/tmp"
	cp -a "$tree" "$root/usr"
	# Mozilla's list, and not this machine's bundle, which may hold a site's own CAs.
	awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
	bin/rackwake image container --arch "$machine" --hub-root "$root" \
		--tag "$registry/rackwake:$version" -o "$out/rackwake-$version-$GOARCH.oci.tar" >/dev/null
	bin/rackwake image container --arch "$machine" --agent "$tree/bin/rackwake-agent" \
		--tag "$registry/rackwake-agent:$version" -o "$out/rackwake-agent-$version-$GOARCH.oci.tar" >/dev/null
}

for platform in "${platforms[@]}"; do
	echo "Building for $platform"
	export GOOS=${platform%/*} GOARCH=${platform#*/}
	machine=$([ "$GOARCH" = amd64 ] && echo x86_64 || echo aarch64)
	name=rackwake-$version-$GOOS-$GOARCH
	lay_out "$work/$name"
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -c "$name" | gzip -n >"$out/$name.tar.gz"
	if [ "$GOOS" = linux ]; then
		pack_deb "$work/$name"
		pack_images "$work/$name"
	fi
done

helm package deploy/chart --version "$version" --app-version "$version" --destination "$out" >/dev/null
cp deploy/manifests.yaml "$out"
(cd "$out" && sha256sum -- * >"$work/SHA256SUMS" && mv "$work/SHA256SUMS" .)
rm -rf "$folder"
mv "$out" "$folder"
ls -1sh "$folder"
