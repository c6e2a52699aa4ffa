apiVersion: v1
kind: ServiceAccount
metadata:
  name: rackwake
  namespace: {{ quote .Release.Namespace }}
  labels: { {{- include "rackwake.labels" . -}} }
{{- $roles := list (list "ClusterRole" "hub") (list "Role" "hub") }}
{{- if .Values.localVirtualization }}
{{- $roles = append $roles (list "ClusterRole" "virtualization") }}
{{- end }}
{{- range $roles }}
{{- $kind := first . }}
{{- $name := last . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: rackwake-{{ $name }}
  {{- if eq $kind "Role" }}
  namespace: {{ quote $.Release.Namespace }}
  {{- end }}
  labels: { {{- include "rackwake.labels" $ -}} }
rules:
{{ include "rackwake.rules" (dict "root" $ "kind" $kind "name" $name) }}
{{- if and (eq $kind "ClusterRole") (eq $name "hub") }}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [update]
  resourceNames: {{- splitList "\n" (trim ($.Files.Get "generated/crds.txt")) | toYaml | nindent 2 }}
{{- /* The value is absent after "helm upgrade --reuse-values" from a chart that lacked it. */}}
{{- if ne (toString $.Values.openstack.jobs) "false" }}
{{ include "rackwake.rules" (dict "root" $ "kind" $kind "name" "jobs") }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: rackwake-{{ $name }}
  {{- if eq $kind "Role" }}
  namespace: {{ quote $.Release.Namespace }}
  {{- end }}
  labels: { {{- include "rackwake.labels" $ -}} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: rackwake-{{ $name }}}
subjects:
  - {kind: ServiceAccount, name: rackwake, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
