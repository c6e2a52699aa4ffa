# A cluster that already runs. It also needs its kubeconfig:
#   kubectl create secret generic edge-admin-kubeconfig --from-file kubeconfig=FILE
apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata:
  name: edge
  annotations: {rackwake.dev/install-profile: node}
spec:
  clusterName: edge
  baseDomain: example.com
  installed: true
  platform: {agentBareMetal: {agentSelector: {}}}
  clusterInstallRef: {group: extensions.hive.openshift.io, version: v1beta1, kind: AgentClusterInstall, name: edge}
---
apiVersion: extensions.hive.openshift.io/v1beta1
kind: AgentClusterInstall
metadata: {name: edge}
spec:
  clusterDeploymentRef: {name: edge}
  provisionRequirements: {controlPlaneAgents: 3}
  networking: {}
