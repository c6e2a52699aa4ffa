# One host with a fixed address on one card.
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata:
  name: node-1
  labels: {rack: "1"}
spec:
  interfaces:
  - {name: eth0, macAddress: "02:00:00:00:00:01"}
  config:
    interfaces:
    - name: eth0
      type: ethernet
      ipv4: {enabled: true, address: [{ip: 192.0.2.11, prefix-length: 24}]}
    routes:
      config: [{destination: 0.0.0.0/0, next-hop-address: 192.0.2.1, next-hop-interface: eth0}]
    dns-resolver:
      config: {server: [192.0.2.2]}
