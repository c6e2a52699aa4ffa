# An image that only one machine can register with. A BareMetalHost gets one by itself.
apiVersion: metal3.io/v1alpha1
kind: PreprovisioningImage
metadata:
  name: node-2
  labels: {infraenvs.agent-install.openshift.io: rack-1}
spec:
  architecture: x86_64
  acceptFormats: [iso]
