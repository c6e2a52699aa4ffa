#!/usr/bin/env bash
# Fails if "make generate" would change anything. It works on a copy, so the checkout stays as it is.
set -euo pipefail
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R go.mod go.sum api "$copy"
# Without this, the CRD of a kind that was removed would go unnoticed.
rm "$copy"/api/crds/*.yaml
go -C "$copy" generate ./api/crds/crds.go
diff -ru api "$copy/api" || {
	echo 'Generated files are out of date; run "make generate".' >&2
	exit 1
}
