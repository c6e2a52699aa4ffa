# The virtualization stack, on the cluster of cluster.yaml.
apiVersion: hco.kubevirt.io/v1beta1
kind: HyperConverged
metadata:
  name: kubevirt-hyperconverged
  annotations:
    rackwake.dev/cluster: edge
    rackwake.dev/namespace: kubevirt # where the KubeVirt operator runs there
spec:
  liveMigrationConfig: {parallelMigrationsPerCluster: 10}
