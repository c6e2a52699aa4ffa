#!/usr/bin/env bash
# Writes every generated file: CRDs, deep-copy code, the chart's roles, and the plain manifests.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=${XDG_CACHE_HOME:-$HOME/.cache}/rackwake/tools/bin:$PATH
generated=deploy/chart/generated

# Without this, the CRD of a kind that was removed would stay.
rm -f api/crds/*.yaml
go generate ./api/crds/crds.go
sed -n 's/^  name: //p' api/crds/*.yaml | LC_ALL=C sort >$generated/crds.txt
go tool controller-gen rbac:roleName=hub paths=./internal/... output:rbac:dir=$generated

{
	echo '# Rendered from the chart by "make generate". Set RACKWAKE_ADVERTISE and the image before you apply it.'
	cat <<-'END'
		apiVersion: v1
		kind: Namespace
		metadata:
		  name: rackwake-system
		  # The hub's keys are here, so it must outlive the rest.
		  annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false", kustomize.toolkit.fluxcd.io/prune: disabled}
	END
	# Releases of helm differ in their blank lines.
	helm template rackwake deploy/chart --namespace rackwake-system --set advertise=rackwake.example.com | sed '/^$/d; /^# Source: /d'
} >deploy/manifests.yaml
