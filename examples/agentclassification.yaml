# Labels the hosts that have at least 512 GiB.
apiVersion: agent-install.openshift.io/v1beta1
kind: AgentClassification
metadata: {name: much-memory}
spec:
  labelKey: memory
  labelValue: much
  query: .memory.physicalBytes >= 549755813888
