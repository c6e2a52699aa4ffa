#!/usr/bin/env bash
# Fails if "make generate" would change anything. It works on a copy, so the checkout stays as it is.
set -euo pipefail
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R go.mod go.sum api deploy internal scripts "$copy"
"$copy/scripts/generate.sh"
diff -ru api "$copy/api" && diff -ru deploy "$copy/deploy" || {
	echo 'Generated files are out of date; run "make generate".' >&2
	exit 1
}
