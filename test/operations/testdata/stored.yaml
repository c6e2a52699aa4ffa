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
