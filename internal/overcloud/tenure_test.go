package overcloud

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
)

func TestARenamedIPSetReleasesItsHostsUnlessTheNameIsRefused(t *testing.T) {
	o := exampleObjects(t)
	ensure(&o.IPSets, "bastion", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "Bastoin", HostCount: 1}
	o = must.Get(Settle(o))(t)
	for _, edit := range []struct{ role, refusal, host string }{
		{"Bastion", "", "bastion-0"}, {"Compute", "has the role Compute too", "bastion-0"}, {"a b", "cannot start a host name", "bastion-0"}, {"Boss", "", "boss-0"},
	} {
		Named(o.IPSets, "bastion").Spec.RoleName = edit.role
		var err error
		if o, err = Settle(o); edit.refusal != "" {
			refuses(t, err, edit.refusal)
		} else {
			must.Succeed(t, err)
		}
		if hosts := readBook(Named(o.Nets, "ctlplane")).hosts(); strings.Join(hosts, " ") != edit.host+" compute-0 compute-1 controller-0 controlplane" {
			t.Errorf("as %s, the hosts are %v", edit.role, hosts)
		}
	}
}

func TestARefusedRenameCostsNoSetAnAddress(t *testing.T) {
	o := exampleObjects(t)
	ensure(&o.IPSets, "bastion", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "Bastion", HostCount: 1}
	ensure(&o.IPSets, "jump-hosts", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "Jump", HostCount: 1, Networks: []string{"ctlplane", "external"}}
	o = must.Get(Settle(o))(t)
	hosts := func(o Objects) string {
		return fmt.Sprint(o.Hosts("Bastion"), o.Hosts("Jump"), readBook(Named(o.Nets, "external"))["jump-0"].Deleted)
	}
	for refusal, spec := range map[string]ospv1.IPSetSpec{
		"jump-hosts has the role Jump too": {RoleName: "Jump", HostCount: 1},
		"has no subnet named":              {RoleName: "Boss", HostCount: 1, Networks: []string{"absent"}},
		"is full":                          {RoleName: "Boss", HostCount: 500},
		"has a count of 3000":              {RoleName: "Boss", HostCount: 3000},
	} {
		edited := o.DeepCopy()
		Named(edited.IPSets, "bastion").Spec = spec
		edited, err := Settle(edited)
		if refuses(t, err, refusal); hosts(edited) != "[bastion-0] [jump-0] false" {
			t.Errorf("after %q, the hosts are %s", refusal, hosts(edited))
		}
		Named(edited.IPSets, "bastion").DeletionTimestamp = &metav1.Time{Time: time.Unix(1, 0)}
		if got := hosts(must.Get(Settle(edited))(t)); got != "[] [jump-0] false" {
			t.Errorf("after %q and a deletion, the hosts are %s", refusal, got)
		}
	}
}

func TestAnIPSetThatReplacesAnotherInheritsItsHosts(t *testing.T) {
	for _, heir := range []string{"jump", "other"} {
		o := exampleObjects(t)
		ensure(&o.IPSets, "jump-hosts", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "Jump", HostCount: 3}
		o = must.Get(Settle(o))(t)
		spec := ospv1.IPSetSpec{RoleName: "Jump", HostCount: 2, DeletedHosts: []string{"jump-1"}}
		Named(o.IPSets, "jump-hosts").Spec = spec
		o = must.Get(Settle(o))(t)
		spec.DeletedHosts = nil
		ensure(&o.IPSets, heir, &o.NetConfigs[0]).Spec = spec
		o, err := Settle(o)
		refuses(t, err, "jump-hosts has the role Jump too")
		Named(o.IPSets, "jump-hosts").DeletionTimestamp = &metav1.Time{Time: time.Unix(1, 0)}
		if o = must.Get(Settle(o))(t); fmt.Sprint(o.Hosts("Jump")) != "[jump-0 jump-2]" || Named(o.IPSets, "jump-hosts") != nil {
			t.Errorf("%s has the hosts %v", heir, o.Hosts("Jump"))
		}
	}
}

func TestAControlPlanesRoleRenamedToATakenOneKeepsItsHosts(t *testing.T) {
	machinesOf := func(name string) map[string]ospv1.VMRole {
		role := ospv1.VMRole{RoleCount: 1}
		role.RoleName = name
		return map[string]ospv1.VMRole{"machines": role}
	}
	for old, rename := range map[string]func(*ospv1.OpenStackControlPlane){
		"Database": func(plane *ospv1.OpenStackControlPlane) { plane.Spec.VirtualMachineRoles = machinesOf("Compute") },
		"Redis": func(plane *ospv1.OpenStackControlPlane) {
			plane.Spec.AdditionalServiceVIPs = map[string]string{"Compute": "internal_api", "OVNDBs": "internal_api"}
		},
	} {
		o := exampleObjects(t)
		o.ControlPlanes[0].Spec.VirtualMachineRoles = machinesOf("Database")
		o = must.Get(Settle(o))(t)
		before := o.ControlPlanes[0].DeepCopy().Spec
		rename(&o.ControlPlanes[0])
		o, err := Settle(o)
		if refuses(t, err, "the role Compute belongs to"); len(o.Hosts(old)) != 1 {
			t.Errorf("%s has the hosts %v", old, o.Hosts(old))
		}
		o.ControlPlanes[0].Spec = before
		must.Get(Settle(o))(t)
	}
}
