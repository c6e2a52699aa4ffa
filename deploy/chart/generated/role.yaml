---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hub
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
- apiGroups:
  - agent-install.openshift.io
  resources:
  - agentclassifications
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - agent-install.openshift.io
  resources:
  - agentclassifications/status
  - agents/status
  - infraenvs/status
  verbs:
  - patch
- apiGroups:
  - agent-install.openshift.io
  resources:
  - agents
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - agent-install.openshift.io
  resources:
  - infraenvs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - agent-install.openshift.io
  resources:
  - nmstateconfigs
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - create
  - get
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - 576d6738.openstack.org
  - 77190dcb.agent-install.openshift.io
  - baremetal-operator
  resources:
  - leases
  verbs:
  - list
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - extensions.hive.openshift.io
  resources:
  - agentclusterinstalls
  verbs:
  - delete
  - list
  - patch
  - watch
- apiGroups:
  - extensions.hive.openshift.io
  resources:
  - agentclusterinstalls/status
  verbs:
  - patch
- apiGroups:
  - hco.kubevirt.io
  resources:
  - hyperconvergeds
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - hco.kubevirt.io
  resources:
  - hyperconvergeds/status
  verbs:
  - patch
- apiGroups:
  - hive.openshift.io
  resources:
  - clusterdeployments
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - hive.openshift.io
  resources:
  - clusterdeployments/status
  verbs:
  - patch
- apiGroups:
  - hive.openshift.io
  resources:
  - clusterimagesets
  verbs:
  - list
  - watch
- apiGroups:
  - kubevirt.io
  resources:
  - virtualmachineinstances
  verbs:
  - list
- apiGroups:
  - metal3.io
  resources:
  - baremetalhosts
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - metal3.io
  resources:
  - baremetalhosts/status
  - preprovisioningimages/status
  verbs:
  - patch
- apiGroups:
  - metal3.io
  resources:
  - preprovisioningimages
  verbs:
  - create
  - delete
  - list
  - patch
  - watch
- apiGroups:
  - osp-director.openstack.org
  resources:
  - openstackbackuprequests
  - openstackconfiggenerators
  verbs:
  - list
  - watch
- apiGroups:
  - osp-director.openstack.org
  resources:
  - openstackbaremetalsets
  - openstackcontrolplanes
  - openstacknetconfigs
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - osp-director.openstack.org
  resources:
  - openstackbaremetalsets/status
  - openstackconfiggenerators/status
  - openstackcontrolplanes/status
  - openstackephemeralheats/status
  - openstackipsets/status
  - openstackmacaddresses/status
  - openstacknetconfigs/status
  - openstacknets/status
  - openstackvmsets/status
  verbs:
  - patch
- apiGroups:
  - osp-director.openstack.org
  resources:
  - openstackconfigversions
  verbs:
  - create
  - delete
  - get
  - list
  - patch
- apiGroups:
  - osp-director.openstack.org
  resources:
  - openstackephemeralheats
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - osp-director.openstack.org
  resources:
  - openstackipsets
  - openstackmacaddresses
  - openstacknets
  - openstackvmsets
  verbs:
  - create
  - delete
  - list
  - patch
  - watch
- apiGroups:
  - rackwake.dev
  resources:
  - baseimages
  verbs:
  - list
  - watch
- apiGroups:
  - rackwake.dev
  resources:
  - baseimages/status
  verbs:
  - patch
- apiGroups:
  - rackwake.dev
  resources:
  - installprofiles
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: jobs
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: virtualization
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - cdi.kubevirt.io
  resources:
  - cdis
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - cdi.kubevirt.io
  resources:
  - datavolumes
  verbs:
  - list
- apiGroups:
  - config.openshift.io
  resources:
  - apiservers
  - dnses
  verbs:
  - list
  - watch
- apiGroups:
  - kubevirt.io
  resources:
  - kubevirtcommontemplatesbundles
  - kubevirtmetricsaggregations
  - kubevirtnodelabellerbundles
  - kubevirttemplatevalidators
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - kubevirt.io
  resources:
  - kubevirts
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - kubevirt.io
  resources:
  - virtualmachineinstances
  - virtualmachines
  verbs:
  - list
- apiGroups:
  - networkaddonsoperator.network.kubevirt.io
  resources:
  - networkaddonsconfigs
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - scheduling.k8s.io
  resources:
  - priorityclasses
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - ssp.kubevirt.io
  resources:
  - ssps
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hub
  namespace: hub
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - get
  - update
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - list
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
