# An operating system that joins a kubeadm cluster. Put in your image and its digest.
apiVersion: rackwake.dev/v1alpha1
kind: InstallProfile
metadata: {name: node}
spec:
  image:
    url: http://files.example.com/node.raw.zst
    sha256: "0000000000000000000000000000000000000000000000000000000000000000"
  firstBoot: CloudInit
  join: Kubeadm
  userDataSecretRef: {name: node-user-data}
  requirements: {cpus: 8, memory: 32Gi, disk: 200G}
---
apiVersion: v1
kind: Secret
metadata: {name: node-user-data}
stringData:
  userData: |
    #cloud-config
    timezone: Etc/UTC
