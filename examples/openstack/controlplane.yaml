# Sets the release, reserves the virtual addresses and makes the passwords.
# It has no virtual machines: the controllers are an OpenStackBaremetalSet.
apiVersion: osp-director.openstack.org/v1beta2
kind: OpenStackControlPlane
metadata:
  name: overcloud
spec:
  openStackRelease: "17.1"
