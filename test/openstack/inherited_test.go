package openstack_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

const usersManifests = `
{apiVersion: osp-director.openstack.org/v1beta1, kind: OpenStackNetConfig, metadata: {name: networks}, spec: {
  attachConfigurations: {}, networks: [{name: Control, nameLower: ctlplane, isControlPlane: true, subnets: [{name: ctlplane, attachConfiguration: none,
    ipv4: {cidr: 192.168.25.0/24, allocationStart: 192.168.25.10, allocationEnd: 192.168.25.250, gateway: 192.168.25.1}}]}]}}
---
{apiVersion: osp-director.openstack.org/v1beta1, kind: OpenStackNet, metadata: {name: ctlplane}, spec: {
  name: Control, nameLower: ctlplane, attachConfiguration: none, domainName: ctlplane.localdomain,
  cidr: 192.168.25.0/24, allocationStart: 192.168.25.10, allocationEnd: 192.168.25.250,
  roleReservations: {Compute: {addToPredictableIPs: true, reservations: [
    {hostname: compute-0, ip: 192.168.25.20, vip: false, deleted: false}, {hostname: compute-2, ip: 192.168.25.22, vip: false, deleted: false}]}}}}
---
{apiVersion: osp-director.openstack.org/v1beta2, kind: OpenStackControlPlane, metadata: {name: overcloud}, spec: {
  openStackRelease: "16.2", virtualMachineRoles: {controller: {
    roleName: Controller, roleCount: 1, cores: 6, memory: 20, networks: [ctlplane], ctlplaneInterface: enp2s0,
    rootDisk: {name: root, diskSize: 50, baseImageVolumeName: base, storageClass: fast}}}}}
---
{apiVersion: osp-director.openstack.org/v1beta1, kind: OpenStackBaremetalSet, metadata: {name: compute}, spec: {
  roleName: Compute, count: 2, networks: [ctlplane], ctlplaneInterface: eno1, baseImageUrl: "http://127.0.0.1:1/image", deploymentSSHSecret: keys}}`

// The operator labels a set's IPSet as a control plane's, and gives the passwords an owner.
const operatorsObjects = `
{apiVersion: osp-director.openstack.org/v1beta1, kind: OpenStackIPSet, metadata: {name: compute,
  labels: {osp-director.openstack.org/controller: osp-controlplane, osp-director.openstack.org/name: compute},
  ownerReferences: [{apiVersion: osp-director.openstack.org/v1beta1, kind: OpenStackBaremetalSet, name: compute, uid: %s, controller: true}]},
  spec: {roleName: Compute, hostCount: 2, networks: [ctlplane], addToPredictableIPs: true}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tripleo-passwords,
  ownerReferences: [{apiVersion: osp-director.openstack.org/v1beta2, kind: OpenStackControlPlane, name: overcloud, uid: %s, controller: true}]},
  stringData: {tripleo-overcloud-passwords.yaml: "parameter_defaults: {AdminPassword: inherited}"}}`

// The CRDs are the director operator's own. The objects only have the shape of those that it makes.
func TestAnOvercloudOfTheDirectorOperatorIsTakenOverWhole(t *testing.T) {
	t.Parallel()
	theirs := filepath.Join(testenv.ConformanceData(t), "platform", "crds", "openstack")
	if err := cluster.Available(); err != nil {
		testenv.Missing(t, err)
	}
	c := must.Get(cluster.Start(t.Context(), cluster.Options{}))(t)
	t.Cleanup(c.Stop)
	kubectl := func(input string, args ...string) string {
		t.Helper()
		return rig.Kubectl(t, c.KubeconfigPath(), input, append(args, "--namespace=openstack")...)
	}
	kubectl("", "create", "-f", theirs)
	s := ownSite(t, rig.Options{Kubeconfig: c.KubeconfigPath()})
	must.Succeed(t, s.Stop())
	s.add(usersManifests)
	field := func(object, path string) string { return kubectl("", "get", object, "-o", "jsonpath={"+path+"}") }
	const plane = "openstackcontrolplanes.v1beta2." + ospv1.Group + "/overcloud"
	s.add(fmt.Sprintf(operatorsObjects, field("osbmset/compute", ".metadata.uid"), field(plane, ".metadata.uid")))
	keepsItsDisk := func() {
		t.Helper()
		if size := field(plane, ".spec.virtualMachineRoles.controller.rootDisk.diskSize"); size != "50" {
			t.Fatalf("the controller's disk has the size %q", size)
		}
	}

	must.Succeed(t, s.Resume(t.Context()))
	eventually(t, "the hub asks for its own CRDs", func() bool {
		keepsItsDisk()
		return strings.Contains(string(must.Get(os.ReadFile(s.LogPath()))(t)), "rackwake crds "+ospv1.Group+" | kubectl replace")
	})
	must.Succeed(t, s.Stop())
	replaced := kubectl(must.Get(s.run("crds", ospv1.Group))(t), "replace", "-f", "-")
	if strings.Count(replaced, "."+ospv1.Group+" replaced") != strings.Count(replaced, "replaced") {
		t.Errorf("other CRDs were replaced too:\n%s", replaced)
	}
	must.Succeed(t, s.Resume(t.Context()))

	s.planeSays(ospv1.ReasonVMSetsNotReady)
	keepsItsDisk()
	s.edit(await(s, "compute", func(*ospv1.OpenStackBaremetalSet) bool { return true }), "spec: {count: 3}")
	hosts := s.ipSetHas("compute", 3).Status.Hosts
	if names := slices.Sorted(maps.Keys(hosts)); fmt.Sprint(names) != "[compute-0 compute-1 compute-2]" || hosts["compute-2"].IPAddresses["ctlplane"] != "192.168.25.22/24" {
		t.Errorf("the hosts are %v", hosts)
	}
	passwords := await(s, ospv1.PasswordsSecret, func(secret *corev1.Secret) bool { return len(secret.OwnerReferences) == 0 })
	must.Contain(t, string(passwords.Data[ospv1.PasswordsKey]), "AdminPassword: inherited")
}
