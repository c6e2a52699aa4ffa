{{/* A hub watches every namespace, so a cluster has one, and the names are fixed. */}}
{{- define "rackwake.labels" -}}
app.kubernetes.io/name: rackwake
{{- end }}

{{/* One role's rules, from what the markers in the code ask for. */}}
{{- define "rackwake.rules" -}}
{{- range splitList "---\n" (.root.Files.Get "generated/role.yaml") }}
{{- $role := fromYaml . }}
{{- if and (eq (get $role "kind") $.kind) (eq (dig "metadata" "name" "" $role) $.name) }}
{{- toYaml $role.rules }}
{{- end }}
{{- end }}
{{- end }}

{{/* Rules with these verbs on each of the hub's kinds or a "subresource" of it, but for the CRD named in "except". */}}
{{- define "rackwake.kinds" -}}
{{- $groups := dict }}
{{- range without (splitList "\n" (trim (.root.Files.Get "generated/crds.txt"))) .except }}
{{- $parts := splitn "." 2 . }}
{{- $_ := set $groups $parts._1 (append (default list (get $groups $parts._1)) (print $parts._0 ($.subresource | default ""))) }}
{{- end }}
{{- range $group, $resources := $groups }}
- apiGroups: [{{ $group }}]
  resources: [{{ join ", " $resources }}]
  verbs: [{{ $.verbs }}]
{{- end }}
{{- end }}

{{- define "rackwake.advertise" -}}
{{- $host := required "set advertise to the name or address at which hosts reach the hub" .Values.advertise | trimAll "[]" }}
{{- if regexMatch "^[0-9a-fA-F.]*(:[0-9a-fA-F.]*){2,}$" $host }}
{{- $host = printf "[%s]" $host }}
{{- else if not (regexMatch "^[A-Za-z0-9.-]+$" $host) }}
{{- fail "advertise must be a name or an address, with no scheme; the port is service.port" }}
{{- end }}
{{- printf "%s:%d" $host (int .Values.service.port) }}
{{- end }}

{{/* A map whose values must be text, though --set reads true and 1 as other types. */}}
{{- define "rackwake.texts" -}}
{{- $texts := dict }}
{{- range $name, $value := . }}
{{- if not (kindIs "invalid" $value) }}
{{- $_ := set $texts $name (ternary (toString $value) (toJson $value) (kindIs "string" $value)) }}
{{- end }}
{{- end }}
{{- toYaml $texts }}
{{- end }}
