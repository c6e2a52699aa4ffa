# The virtualization stack, on the cluster of cluster.yaml.
apiVersion: hco.kubevirt.io/v1beta1
kind: HyperConverged
metadata:
  name: kubevirt-hyperconverged
  annotations: {rackwake.dev/cluster: edge}
spec:
  liveMigrationConfig: {parallelMigrationsPerCluster: 10}
