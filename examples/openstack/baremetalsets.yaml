# Each set claims approved, unbound Agents of this namespace, and ERASES a disk of each.
# Make the Secret first:
#   kubectl create secret generic overcloud-ssh --from-file=authorized_keys=$HOME/.ssh/id_ed25519.pub
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackBaremetalSet
metadata:
  name: controller
  annotations:
    # What sha256sum prints for the image.
    rackwake.dev/image-sha256: "0000000000000000000000000000000000000000000000000000000000000000"
spec:
  roleName: Controller
  count: 1
  networks: [ctlplane, external, internal_api, storage, storage_mgmt, tenant]
  ctlplaneInterface: eno1
  baseImageUrl: https://images.example.com/overcloud.qcow2
  deploymentSSHSecret: overcloud-ssh
  bmhLabelSelector: {overcloud: controller}
---
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackBaremetalSet
metadata:
  name: compute
  annotations:
    rackwake.dev/image-sha256: "0000000000000000000000000000000000000000000000000000000000000000"
spec:
  roleName: Compute
  count: 2
  networks: [ctlplane, internal_api, storage, tenant]
  ctlplaneInterface: eno1
  baseImageUrl: https://images.example.com/overcloud.qcow2
  deploymentSSHSecret: overcloud-ssh
  bmhLabelSelector: {overcloud: compute}
  hardwareReqs:
    memReqs: {gbReq: {gb: 64}}
