# What a release's fixtures hold besides hosts. Nothing here makes the hub call out.
apiVersion: agent-install.openshift.io/v1beta1
kind: AgentClassification
metadata: {name: small}
spec: {labelKey: size, labelValue: small, query: .cpu.count < 2}
---
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata: {name: spare}
spec:
  interfaces: [{name: eth0, macAddress: "02:00:00:00:00:01"}]
  config:
    interfaces: [{name: eth0, type: ethernet, ipv4: {enabled: true, address: [{ip: 192.0.2.11, prefix-length: 24}]}}]
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata: {name: spare, annotations: {baremetalhost.metal3.io/paused: ""}}
spec:
  online: false
  bootMACAddress: "02:00:00:00:00:01"
  bmc: {address: "redfish-virtualmedia://127.0.0.1:1", credentialsName: spare-bmc}
---
apiVersion: v1
kind: Secret
metadata: {name: spare-bmc}
stringData: {username: operator, password: not-a-secret}
---
apiVersion: metal3.io/v1alpha1
kind: PreprovisioningImage
metadata: {name: own}
spec: {architecture: x86_64, acceptFormats: [iso]}
---
apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata: {name: edge}
spec: {clusterName: edge, baseDomain: example.test, installed: true, platform: {agentBareMetal: {agentSelector: {}}}}
---
apiVersion: hco.kubevirt.io/v1beta1
kind: HyperConverged
metadata: {name: kubevirt-hyperconverged, annotations: {rackwake.dev/cluster: edge}}
spec:
  liveMigrationConfig: {parallelMigrationsPerCluster: 10}
---
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackNetConfig
metadata: {name: networks}
spec:
  networks:
  - name: Control
    nameLower: ctlplane
    isControlPlane: true
    subnets: [{name: ctlplane, ipv4: {cidr: 192.0.2.0/24, allocationStart: 192.0.2.100, allocationEnd: 192.0.2.200}}]
---
apiVersion: osp-director.openstack.org/v1beta2
kind: OpenStackControlPlane
metadata: {name: overcloud}
spec: {openStackRelease: "16.2"}
---
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackBaremetalSet
metadata:
  name: compute
  annotations: {rackwake.dev/image-sha256: "0000000000000000000000000000000000000000000000000000000000000000"}
spec:
  roleName: Compute
  count: 2
  networks: [ctlplane]
  ctlplaneInterface: eno1
  baseImageUrl: http://127.0.0.1:1/overcloud.qcow2
  deploymentSSHSecret: absent
  bmhLabelSelector: {overcloud: compute}
---
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackConfigGenerator
metadata: {name: default}
spec: {heatEnvConfigMap: absent, gitSecret: absent, enableFencing: false}
---
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackConfigVersion
metadata: {name: earlier}
spec: {hash: earlier, configGeneratorName: default, ctlplaneExports: "parameter_defaults: {}", diff: ""}
