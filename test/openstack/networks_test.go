package openstack_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

func ipSetManifest(role string, count int) string {
	return fmt.Sprintf("{apiVersion: %s, kind: OpenStackIPSet, metadata: {name: %s}, spec: {roleName: %s, hostCount: %d, networks: [ctlplane, internal_api, tenant]}}",
		ospv1.GroupVersion, strings.ToLower(role), role, count)
}

func (s *site) ipSetHas(name string, count int) *ospv1.OpenStackIPSet {
	s.t.Helper()
	return await(s, name, func(set *ospv1.OpenStackIPSet) bool {
		return set.Status.Reserved == count && set.Status.Conditions.Current().Reason == ospv1.ReasonReserved
	})
}

func (s *site) planeSays(reason string) *ospv1.OpenStackControlPlane {
	s.t.Helper()
	return await(s, "overcloud", func(plane *ospv1.OpenStackControlPlane) bool {
		return plane.Status.Conditions.Current().Reason == reason
	})
}

func (s *site) hostAddresses(count int) map[string]ospv1.HostAddresses {
	s.t.Helper()
	return await(s, "networks", func(config *ospv1.OpenStackNetConfig) bool {
		return len(config.Status.Hosts) == count && config.Status.ProvisioningStatus.State == ospv1.StateConfigured
	}).Status.Hosts
}

func (s *site) passwordsSecret() *corev1.Secret {
	s.t.Helper()
	return await(s, ospv1.PasswordsSecret, func(*corev1.Secret) bool { return true })
}

func (s *site) overcloudObjects() *overcloud.Objects {
	s.t.Helper()
	return new(must.Get(kube.ListOvercloud(s.t.Context(), s, s.namespace))(s.t))
}

func TestAControlPlaneGetsItsAddressesAndLeavesOnlyItsPasswords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(example(t, "controlplane.yaml"))
	plane := s.planeSays(ospv1.ReasonNetConfigNotFound)
	s.add(example(t, "netconfig.yaml"))
	s.edit(plane, "spec: {virtualMachineRoles: {first: {roleName: Controller, roleCount: 1}}}")
	plane = s.planeSays(ospv1.ReasonVMSetsNotReady)
	vms := await(s, "controller", func(set *ospv1.OpenStackVMSet) bool { return len(set.Status.VMHosts) == 1 })
	if state := vms.Status.ProvisioningStatus.State; state != ospv1.StateWaiting {
		t.Errorf("a set with no running machine is %s", state)
	}
	vips := plane.Status.VIPStatus["controlplane"].IPAddresses
	if plane.Status.OSPVersion != "17.1" || len(plane.Status.VIPStatus) != 3 || len(vips) != 5 || vips["ctlplane"] != "192.168.25.10/24" || vips["tenant"] != "" {
		t.Errorf("the status is %+v", plane.Status)
	}
	if host := s.hostAddresses(4)["controller-0"]; len(host.IPAddresses) != 6 || !strings.HasPrefix(host.OVNBridgeMACAddresses["datacentre"], "fa:16:3a:") {
		t.Errorf("the controller has %+v", host)
	}
	s.edit(plane, "spec: {virtualMachineRoles: {first: {roleCount: 0}}}")
	s.planeSays(ospv1.ReasonProvisioned)

	passwords := s.passwordsSecret()
	for _, object := range []client.Object{await(s, "networks", func(*ospv1.OpenStackNetConfig) bool { return true }), plane} {
		must.Succeed(t, s.Delete(t.Context(), object))
	}
	eventually(t, "every object is gone", func() bool { return len(s.overcloudObjects().All()) == 0 })
	if s.passwordsSecret().ResourceVersion != passwords.ResourceVersion {
		t.Error("the passwords changed")
	}
}

func TestPasswordsAreCompletedAndNeverReplaced(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {passwords.yaml: "parameter_defaults: {}"}}`, ospv1.PasswordsSecret),
		example(t, "netconfig.yaml"), example(t, "controlplane.yaml"))
	misplaced := s.planeSays(ospv1.ReasonPasswordsError).Status.ProvisioningStatus.Reason
	must.Contain(t, misplaced, "it has passwords.yaml", ospv1.PasswordsKey)
	s.edit(s.passwordsSecret(), `stringData: {`+ospv1.PasswordsKey+`: "parameter_defaults: [hunter2"}`)
	await(s, "overcloud", func(plane *ospv1.OpenStackControlPlane) bool {
		return plane.Status.ProvisioningStatus.Reason != misplaced
	})
	if message := s.planeSays(ospv1.ReasonPasswordsError).Status.ProvisioningStatus.Reason; strings.Contains(message, "hunter2") {
		t.Errorf("the status quotes the Secret: %s", message)
	}
	s.edit(s.passwordsSecret(), `stringData: {`+ospv1.PasswordsKey+`: "parameter_defaults:\r\n  AdminPassword: hunter2\r\n"}`)
	s.planeSays(ospv1.ReasonProvisioned)
	secret := s.passwordsSecret()
	must.Contain(t, string(secret.Data[ospv1.PasswordsKey]), "AdminPassword: hunter2\n", "NovaPassword: ")

	s.edit(secret, "stringData: {"+ospv1.PasswordsKey+": 'parameter_defaults: {AdminPassword: hunter2}'}")
	must.Contain(t, s.planeSays(ospv1.ReasonRecordMissing).Status.Conditions.Current().Message, "no longer has AdminToken")
	if text := s.passwordsSecret().Data[ospv1.PasswordsKey]; bytes.Contains(text, []byte("NovaPassword")) {
		t.Fatal("lost passwords were replaced")
	}

	must.Succeed(t, s.Delete(t.Context(), secret))
	plane := s.planeSays(ospv1.ReasonRecordMissing)
	if err := s.Get(t.Context(), s.key(secret.Name), &corev1.Secret{}); !apierrors.IsNotFound(err) {
		t.Fatalf("a lost Secret was replaced: %v", err)
	}
	s.edit(plane, "metadata: {annotations: {"+ospv1.RecordsAnnotation+": null}}")
	s.planeSays(ospv1.ReasonProvisioned)
	if bytes.Contains(s.passwordsSecret().Data[ospv1.PasswordsKey], []byte("hunter2")) {
		t.Error("the passwords are not new")
	}
}

func TestAFullPoolGivesNothingAndKeepsWhatWasGiven(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(strings.Replace(example(t, "netconfig.yaml"), "172.20.0.250", "172.20.0.12", 1), ipSetManifest("Compute", 2))
	before := s.ipSetHas("compute", 2)
	s.edit(before.DeepCopy(), "spec: {hostCount: 4}")
	full := await(s, "compute", func(set *ospv1.OpenStackIPSet) bool { return set.Status.Conditions.Current().Type == ospv1.StateError })
	must.Contain(t, full.Status.Conditions.Current().Message, "subnet tenant", "is full", "needs 2 more addresses and 1 are free")
	if !reflect.DeepEqual(full.Status.Hosts, before.Status.Hosts) {
		t.Errorf("the hosts are now %v", full.Status.Hosts)
	}
	config := &s.overcloudObjects().NetConfigs[0]
	wider := config.DeepCopy()
	wider.Spec.Networks[5].Subnets[0].IPv4.AllocationEnd = "172.20.0.13"
	must.Succeed(t, s.Patch(t.Context(), wider, client.MergeFrom(config)))
	if got := s.ipSetHas("compute", 4).Status.Hosts["compute-3"].IPAddresses["tenant"]; got != "172.20.0.13/24" {
		t.Errorf("the last host has %s", got)
	}
}

func TestConcurrentEditsNeverMoveOrShareAnAddress(t *testing.T) {
	t.Parallel()
	const roles, hosts = 6, 8
	s := newSite(t)
	// The watch sees every version that was ever stored.
	versions := must.Get(s.Watch(t.Context(), &ospv1.OpenStackNetList{}, client.InNamespace(s.namespace)))(t)
	defer versions.Stop()
	s.add(example(t, "netconfig.yaml"))
	config := await(s, "networks", func(*ospv1.OpenStackNetConfig) bool { return true })
	var editors errgroup.Group
	for i := range roles {
		name := fmt.Sprint("role", i)
		s.add(ipSetManifest(name, 1))
		editors.Go(func() (err error) {
			set := &ospv1.OpenStackIPSet{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
			net := &ospv1.OpenStackNet{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "ctlplane"}}
			for count := 2; count <= hosts && err == nil; count++ {
				if err = s.Edit(t.Context(), set, fmt.Sprintf("spec: {hostCount: %d}", count)); err != nil {
					break
				}
				// These make the hub's own writes conflict.
				for _, object := range []client.Object{net, config.DeepCopy()} {
					if err == nil {
						err = client.IgnoreNotFound(s.Edit(t.Context(), object, fmt.Sprintf("metadata: {labels: {%s: '%d'}}", name, count)))
					}
				}
				time.Sleep(time.Duration(20*i) * time.Millisecond)
			}
			return err
		})
	}
	must.Succeed(t, editors.Wait())
	macs := map[string]bool{}
	for _, host := range s.hostAddresses(roles * hosts) {
		macs[host.OVNBridgeMACAddresses["datacentre"]] = true
	}
	if len(macs) != roles*hosts || macs[""] {
		t.Errorf("%d hosts have %d MACs", roles*hosts, len(macs))
	}
	addressOf, holderOf := map[string]string{}, map[string]string{}
	for event := range versions.ResultChan() {
		net := event.Object.(*ospv1.OpenStackNet)
		for _, role := range net.Spec.RoleReservations {
			for _, held := range role.Reservations {
				port := held.Hostname + " on " + net.Name
				if earlier := addressOf[port]; earlier != "" && earlier != held.IP || holderOf[held.IP] != "" && holderOf[held.IP] != port {
					t.Fatalf("%s got %s; it had %q, and that was held by %q", port, held.IP, earlier, holderOf[held.IP])
				}
				addressOf[port], holderOf[held.IP] = held.IP, port
			}
		}
		if len(addressOf) == 3*roles*hosts {
			return
		}
	}
	t.Fatal("the watch ended early")
}

// restoreInto stores an object as a backup tool does: with no status, and a new UID.
func (s *site) restoreInto(object client.Object) {
	s.t.Helper()
	object.SetNamespace(s.namespace)
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetManagedFields(nil)
	must.Succeed(s.t, s.Create(s.t.Context(), object))
}

func TestARestoreWithoutStatusChangesNothingEvenWithRecordsLast(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// This history gives addresses that a fresh start would not.
	s.add(example(t, "netconfig.yaml"), ipSetManifest("Storage", 3))
	s.edit(s.ipSetHas("storage", 3), "spec: {hostCount: 2, deletedHosts: [storage-0]}")
	s.ipSetHas("storage", 2)
	s.add(example(t, "controlplane.yaml"), ipSetManifest("Compute", 2))
	s.ipSetHas("compute", 2)
	s.planeSays(ospv1.ReasonProvisioned)
	want, passwords, saved := s.hostAddresses(6), s.passwordsSecret(), s.overcloudObjects()

	restored := newSite(t)
	var records []client.Object
	for _, object := range slices.Backward(saved.All()) {
		switch object.(type) {
		case *ospv1.OpenStackNet, *ospv1.OpenStackMACAddress:
			records = append(records, object)
		default:
			restored.restoreInto(object)
		}
	}
	await(restored, "networks", func(config *ospv1.OpenStackNetConfig) bool {
		return config.Status.Conditions.Current().Reason == ospv1.ReasonRecordMissing
	})
	restored.planeSays(ospv1.ReasonRecordMissing)
	for _, record := range append(records, passwords.DeepCopy()) {
		restored.restoreInto(record)
	}
	restored.planeSays(ospv1.ReasonProvisioned)
	if got := restored.hostAddresses(6); !reflect.DeepEqual(got, want) {
		t.Errorf("the hosts have\n%v\nand had\n%v", got, want)
	}
	if !maps.EqualFunc(restored.passwordsSecret().Data, passwords.Data, bytes.Equal) {
		t.Error("the passwords changed")
	}
	restored.edit(restored.ipSetHas("storage", 2), "spec: {hostCount: 3}")
	if got := restored.ipSetHas("storage", 3).Status.Hosts["storage-0"].IPAddresses["ctlplane"]; got != "192.168.25.10/24" {
		t.Errorf("the host that came back has %s", got)
	}
}

func TestTheKindsAreLeftToUpstreamsOperatorWhileItRuns(t *testing.T) {
	s := ownSite(t, rig.Options{})
	s.restoreInto(&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: "576d6738.openstack.org"},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600))},
	})
	must.Succeed(t, s.Stop())
	must.Succeed(t, s.Resume(t.Context()))
	s.add(example(t, "netconfig.yaml"))
	s.bootableInfraEnv() // Other controllers are at work.
	if objects := s.overcloudObjects(); len(objects.All()) != 1 || len(objects.NetConfigs[0].Finalizers) > 0 {
		t.Errorf("the hub touched the overcloud: %+v", objects)
	}
	must.Contain(t, string(must.Get(os.ReadFile(s.LogPath()))(t)), "controller=overcloud", "controller=baremetalset")
}

func TestUpstreamsOpenStackSamplesApply(t *testing.T) {
	t.Parallel()
	paths := must.Get(filepath.Glob(filepath.Join(testenv.ConformanceData(t), "platform", "samples", "*_openstack*.yaml")))(t)
	if len(paths) < 18 {
		t.Fatalf("there are only %d samples", len(paths))
	}
	s := newSite(t)
	for _, path := range paths {
		for _, object := range must.Get(rig.Objects(s.namespace, string(must.Get(os.ReadFile(path))(t))))(t) {
			object.SetNamespace(s.namespace)
			// A dry run, so that nothing they name is contacted.
			if err := s.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
				t.Errorf("%s: %v", filepath.Base(path), err)
			}
		}
	}
}
