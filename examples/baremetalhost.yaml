# Applying this resets the machine into discovery. It names no cluster or profile, so no disk is written.
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: node-1
  labels: {infraenvs.agent-install.openshift.io: rack-1}
  annotations: {bmac.agent-install.openshift.io/hostname: node-1}
spec:
  online: true
  bootMACAddress: "02:00:00:00:00:01"
  rootDeviceHints: {minSizeGigabytes: 400, rotational: false}
  bmc:
    address: redfish-virtualmedia://192.0.2.101
    credentialsName: node-1-bmc
---
apiVersion: v1
kind: Secret
metadata: {name: node-1-bmc}
stringData: {username: USER, password: PASSWORD}
