# The overcloud's networks. Sets name subnets, and each host gets one address on each.
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackNetConfig
metadata:
  name: networks
spec:
  dnsServers: [192.168.25.1]
  networks:
  - name: Control
    nameLower: ctlplane
    isControlPlane: true
    subnets:
    - name: ctlplane
      ipv4: {cidr: 192.168.25.0/24, allocationStart: 192.168.25.10, allocationEnd: 192.168.25.250, gateway: 192.168.25.1}
  - name: External
    nameLower: external
    subnets:
    - name: external
      ipv4: {cidr: 10.0.0.0/24, allocationStart: 10.0.0.10, allocationEnd: 10.0.0.250, gateway: 10.0.0.1}
  - name: InternalApi
    nameLower: internal_api
    subnets:
    - name: internal_api
      vlan: 20
      ipv4: {cidr: 172.17.0.0/24, allocationStart: 172.17.0.10, allocationEnd: 172.17.0.250}
  - name: Storage
    nameLower: storage
    subnets:
    - name: storage
      vlan: 30
      ipv4: {cidr: 172.18.0.0/24, allocationStart: 172.18.0.10, allocationEnd: 172.18.0.250}
  - name: StorageMgmt
    nameLower: storage_mgmt
    subnets:
    - name: storage_mgmt
      vlan: 40
      ipv4: {cidr: 172.19.0.0/24, allocationStart: 172.19.0.10, allocationEnd: 172.19.0.250}
  - name: Tenant
    nameLower: tenant
    vip: false
    subnets:
    - name: tenant
      vlan: 50
      ipv4: {cidr: 172.20.0.0/24, allocationStart: 172.20.0.10, allocationEnd: 172.20.0.250}
