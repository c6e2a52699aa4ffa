# A discovery image whose hosts get the networks labelled rack: "1".
apiVersion: agent-install.openshift.io/v1beta1
kind: InfraEnv
metadata:
  name: rack-1
  annotations: {rackwake.dev/base-image: built-in}
spec:
  agentLabels: {rack: "1"}
  additionalNTPSources: [192.0.2.2]
  kernelArguments:
  - {operation: append, value: "console=ttyS1,115200"}
  nmStateConfigLabelSelector:
    matchLabels: {rack: "1"}
