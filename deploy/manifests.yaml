# Rendered from the chart by "make generate". Set RACKWAKE_ADVERTISE and the image before you apply it.
apiVersion: v1
kind: Namespace
metadata:
  name: rackwake-system
  # The hub's keys are here, so it must outlive the rest.
  annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false", kustomize.toolkit.fluxcd.io/prune: disabled}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rackwake
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: rackwake}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rackwake
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rackwake-hub
  labels: {app.kubernetes.io/name: rackwake}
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
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [update]
  resourceNames:
  - agentclassifications.agent-install.openshift.io
  - agentclusterinstalls.extensions.hive.openshift.io
  - agents.agent-install.openshift.io
  - baremetalhosts.metal3.io
  - baseimages.rackwake.dev
  - clusterdeployments.hive.openshift.io
  - clusterimagesets.hive.openshift.io
  - hyperconvergeds.hco.kubevirt.io
  - infraenvs.agent-install.openshift.io
  - installprofiles.rackwake.dev
  - nmstateconfigs.agent-install.openshift.io
  - openstackbackuprequests.osp-director.openstack.org
  - openstackbaremetalsets.osp-director.openstack.org
  - openstackconfiggenerators.osp-director.openstack.org
  - openstackconfigversions.osp-director.openstack.org
  - openstackcontrolplanes.osp-director.openstack.org
  - openstackephemeralheats.osp-director.openstack.org
  - openstackipsets.osp-director.openstack.org
  - openstackmacaddresses.osp-director.openstack.org
  - openstacknetconfigs.osp-director.openstack.org
  - openstacknets.osp-director.openstack.org
  - openstackvmsets.osp-director.openstack.org
  - preprovisioningimages.metal3.io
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
  name: rackwake-virtualization
  labels: {app.kubernetes.io/name: rackwake}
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
kind: ClusterRole
metadata:
  name: rackwake-admin
  labels: {app.kubernetes.io/name: rackwake}
rules:
- apiGroups: [agent-install.openshift.io]
  resources: [agentclassifications, agents, infraenvs, nmstateconfigs]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [extensions.hive.openshift.io]
  resources: [agentclusterinstalls]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [hco.kubevirt.io]
  resources: [hyperconvergeds]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [hive.openshift.io]
  resources: [clusterdeployments, clusterimagesets]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [metal3.io]
  resources: [baremetalhosts, preprovisioningimages]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [osp-director.openstack.org]
  resources: [openstackbackuprequests, openstackbaremetalsets, openstackconfiggenerators, openstackconfigversions, openstackcontrolplanes, openstackephemeralheats, openstackipsets, openstackmacaddresses, openstacknetconfigs, openstacknets, openstackvmsets]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [rackwake.dev]
  resources: [baseimages, installprofiles]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, list, watch]
- apiGroups: [kubevirt.io, cdi.kubevirt.io, networkaddonsoperator.network.kubevirt.io, ssp.kubevirt.io]
  resources: [kubevirts, cdis, networkaddonsconfigs, ssps]
  verbs: [get]
- apiGroups: [agent-install.openshift.io]
  resources: [agentclassifications/finalizers, agents/finalizers, infraenvs/finalizers, nmstateconfigs/finalizers]
  verbs: [update]
- apiGroups: [extensions.hive.openshift.io]
  resources: [agentclusterinstalls/finalizers]
  verbs: [update]
- apiGroups: [hco.kubevirt.io]
  resources: [hyperconvergeds/finalizers]
  verbs: [update]
- apiGroups: [hive.openshift.io]
  resources: [clusterdeployments/finalizers, clusterimagesets/finalizers]
  verbs: [update]
- apiGroups: [metal3.io]
  resources: [baremetalhosts/finalizers, preprovisioningimages/finalizers]
  verbs: [update]
- apiGroups: [osp-director.openstack.org]
  resources: [openstackbackuprequests/finalizers, openstackbaremetalsets/finalizers, openstackconfiggenerators/finalizers, openstackconfigversions/finalizers, openstackcontrolplanes/finalizers, openstackephemeralheats/finalizers, openstackipsets/finalizers, openstackmacaddresses/finalizers, openstacknetconfigs/finalizers, openstacknets/finalizers, openstackvmsets/finalizers]
  verbs: [update]
- apiGroups: [rackwake.dev]
  resources: [baseimages/finalizers, installprofiles/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, create]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rackwake-approver
  labels: {app.kubernetes.io/name: rackwake}
rules:
- apiGroups: [agent-install.openshift.io]
  resources: [agentclassifications, agents, infraenvs, nmstateconfigs]
  verbs: [get, list, watch]
- apiGroups: [extensions.hive.openshift.io]
  resources: [agentclusterinstalls]
  verbs: [get, list, watch]
- apiGroups: [hco.kubevirt.io]
  resources: [hyperconvergeds]
  verbs: [get, list, watch]
- apiGroups: [hive.openshift.io]
  resources: [clusterdeployments, clusterimagesets]
  verbs: [get, list, watch]
- apiGroups: [metal3.io]
  resources: [baremetalhosts, preprovisioningimages]
  verbs: [get, list, watch]
- apiGroups: [osp-director.openstack.org]
  resources: [openstackbackuprequests, openstackbaremetalsets, openstackconfiggenerators, openstackcontrolplanes, openstackephemeralheats, openstackipsets, openstackmacaddresses, openstacknetconfigs, openstacknets, openstackvmsets]
  verbs: [get, list, watch]
- apiGroups: [rackwake.dev]
  resources: [baseimages, installprofiles]
  verbs: [get, list, watch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, list, watch]
- apiGroups: [kubevirt.io, cdi.kubevirt.io, networkaddonsoperator.network.kubevirt.io, ssp.kubevirt.io]
  resources: [kubevirts, cdis, networkaddonsconfigs, ssps]
  verbs: [get]
- apiGroups: [agent-install.openshift.io]
  resources: [agents]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rackwake-viewer
  labels: {app.kubernetes.io/name: rackwake}
rules:
- apiGroups: [agent-install.openshift.io]
  resources: [agentclassifications, agents, infraenvs, nmstateconfigs]
  verbs: [get, list, watch]
- apiGroups: [extensions.hive.openshift.io]
  resources: [agentclusterinstalls]
  verbs: [get, list, watch]
- apiGroups: [hco.kubevirt.io]
  resources: [hyperconvergeds]
  verbs: [get, list, watch]
- apiGroups: [hive.openshift.io]
  resources: [clusterdeployments, clusterimagesets]
  verbs: [get, list, watch]
- apiGroups: [metal3.io]
  resources: [baremetalhosts, preprovisioningimages]
  verbs: [get, list, watch]
- apiGroups: [osp-director.openstack.org]
  resources: [openstackbackuprequests, openstackbaremetalsets, openstackconfiggenerators, openstackcontrolplanes, openstackephemeralheats, openstackipsets, openstackmacaddresses, openstacknetconfigs, openstacknets, openstackvmsets]
  verbs: [get, list, watch]
- apiGroups: [rackwake.dev]
  resources: [baseimages, installprofiles]
  verbs: [get, list, watch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, list, watch]
- apiGroups: [kubevirt.io, cdi.kubevirt.io, networkaddonsoperator.network.kubevirt.io, ssp.kubevirt.io]
  resources: [kubevirts, cdis, networkaddonsconfigs, ssps]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rackwake-hub
  labels: {app.kubernetes.io/name: rackwake}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rackwake-hub}
subjects:
  - {kind: ServiceAccount, name: rackwake, namespace: "rackwake-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rackwake-virtualization
  labels: {app.kubernetes.io/name: rackwake}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rackwake-virtualization}
subjects:
  - {kind: ServiceAccount, name: rackwake, namespace: "rackwake-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rackwake-hub
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake}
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
---
# The hub's address and its brakes hold no secret, and the commands of a user with one namespace need them.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rackwake-public
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [rackwake-hub, rackwake-brakes]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rackwake-hub
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rackwake-hub}
subjects:
  - {kind: ServiceAccount, name: rackwake, namespace: "rackwake-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rackwake-public
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rackwake-public}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
apiVersion: v1
kind: Service
metadata:
  name: rackwake
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  selector: {app.kubernetes.io/name: rackwake}
  ports:
    - {name: https, port: 8443, targetPort: https}
---
# The web page and the metrics are plain HTTP, so they stay inside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: rackwake-admin
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake, app.kubernetes.io/component: admin}
spec:
  selector: {app.kubernetes.io/name: rackwake}
  ports:
    - {name: admin, port: 8090, targetPort: admin}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rackwake
  namespace: "rackwake-system"
  labels: {app.kubernetes.io/name: rackwake}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: rackwake}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rackwake}
    spec:
      serviceAccountName: rackwake
      # The Services' variables would begin with RACKWAKE_, as settings do.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: rackwake}
      containers:
        - name: hub
          image: "localhost/rackwake:0.2.0"
          imagePullPolicy: IfNotPresent
          args: ["serve"]
          env:
            - {name: RACKWAKE_ADMIN_HOSTS, value: "rackwake-admin.rackwake-system.svc,rackwake-admin.rackwake-system.svc.cluster.local"}
            - {name: RACKWAKE_ADMIN_LISTEN, value: ":8090"}
            - {name: RACKWAKE_ADVERTISE, value: "rackwake.example.com:8443"}
            - {name: RACKWAKE_DATA_DIR, value: "/var/lib/rackwake"}
            - {name: RACKWAKE_DATA_SIZE_LIMIT, value: "20Gi"}
            - {name: RACKWAKE_DRAIN_TIMEOUT, value: "25s"}
            - {name: RACKWAKE_HUB_NAMESPACE, value: "rackwake-system"}
            - {name: RACKWAKE_LOG_FORMAT, value: "json"}
            - name: RACKWAKE_PEER_ADDRESS
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: https, containerPort: 8443}
            - {name: admin, containerPort: 8090}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: "/readyz?images", port: admin}
            periodSeconds: 3
            timeoutSeconds: 3
          lifecycle:
            # The Service needs a moment to stop sending new connections.
            preStop: {sleep: {seconds: 5}}
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/rackwake}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {sizeLimit: "20Gi"}}
        - {name: tmp, emptyDir: {}}
