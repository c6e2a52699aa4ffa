{{- range $role, $subjects := .Values.users }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rackwake-{{ $role }}
  labels: { {{- include "rackwake.labels" $ -}} }
rules:
{{- $verbs := ternary "get, list, watch, create, update, patch, delete" "get, list, watch" (eq $role "admin") }}
{{- /* A version's exports hold the overcloud's passwords. */}}
{{- $except := ternary "" "openstackconfigversions.osp-director.openstack.org" (eq $role "admin") }}
{{- include "rackwake.kinds" (dict "root" $ "verbs" $verbs "except" $except) }}
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, list, watch]
- apiGroups: [kubevirt.io, cdi.kubevirt.io, networkaddonsoperator.network.kubevirt.io, ssp.kubevirt.io]
  resources: [kubevirts, cdis, networkaddonsconfigs, ssps]
  verbs: [get]
{{- if eq $role "approver" }}
- apiGroups: [agent-install.openshift.io]
  resources: [agents]
  verbs: [patch]
{{- else if eq $role "admin" }}
{{- /* Where owner references are enforced, a restore needs this for one that blocks its owner's deletion. */}}
{{- include "rackwake.kinds" (dict "root" $ "verbs" "update" "except" "" "subresource" "/finalizers") }}
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [{{ $verbs }}]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, create]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list]
{{- end }}
{{- with $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rackwake-{{ $role }}
  labels: { {{- include "rackwake.labels" $ -}} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rackwake-{{ $role }}}
subjects: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
---
# The hub's address and its brakes hold no secret, and the commands of a user with one namespace need them.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rackwake-public
  namespace: {{ quote .Release.Namespace }}
  labels: { {{- include "rackwake.labels" . -}} }
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [rackwake-hub, rackwake-brakes]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rackwake-public
  namespace: {{ quote .Release.Namespace }}
  labels: { {{- include "rackwake.labels" . -}} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rackwake-public}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
