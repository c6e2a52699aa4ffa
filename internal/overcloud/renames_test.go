package overcloud

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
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

func TestAnIPSetAnswersForHostsThatItInheritsInARefusedRename(t *testing.T) {
	o := exampleObjects(t)
	ensure(&o.IPSets, "jump-hosts", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "Jump", HostCount: 3}
	ensure(&o.IPSets, "bastion", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "Bastion", HostCount: 1}
	o = must.Get(Settle(o))(t)
	Named(o.IPSets, "bastion").Spec.RoleName, Named(o.IPSets, "jump-hosts").DeletionTimestamp = "Jump", &metav1.Time{Time: time.Unix(1, 0)}
	o, err := Settle(o)
	refuses(t, err, "name 2 more in deletedHosts")
	Named(o.IPSets, "bastion").Spec.RoleName = "Bastion"
	o = must.Get(Settle(o))(t)
	if got := fmt.Sprint(o.Hosts("Bastion"), o.Hosts("Jump"), servedRoles(Named(o.IPSets, "bastion"))); got != "[bastion-0] [] [Bastion]" {
		t.Errorf("the two roles' hosts and the served roles are %s", got)
	}
}

func TestARenamedRoleOrServiceKeepsItsAddressesUntilTheNewOneCanHaveSome(t *testing.T) {
	machinesOf := func(name string, count int, networks ...string) map[string]ospv1.VMRole {
		return map[string]ospv1.VMRole{"machines": {RoleCount: count, VMTemplate: ospv1.VMTemplate{RoleName: name, Networks: networks}}}
	}
	machines := func(name string, count int, networks ...string) func(*Objects) {
		return func(o *Objects) { o.ControlPlanes[0].Spec.VirtualMachineRoles = machinesOf(name, count, networks...) }
	}
	service := func(name, subnet string) func(*Objects) {
		return func(o *Objects) {
			o.ControlPlanes[0].Spec.AdditionalServiceVIPs = map[string]string{name: subnet, "OVNDBs": "internal_api"}
		}
	}
	ownSet := func(count int, networks ...string) func(*Objects) {
		return func(o *Objects) {
			Named(o.VMSets, "own").Spec = ospv1.VMSetSpec{VMCount: count, VMTemplate: ospv1.VMTemplate{RoleName: "New", Networks: networks}}
		}
	}
	start := exampleObjects(t)
	machines("Database", 1)(&start)
	ensure(&start.VMSets, "own", &start.NetConfigs[0]).Spec = ospv1.VMSetSpec{VMCount: 1, VMTemplate: ospv1.VMTemplate{RoleName: "Queue"}}
	start = must.Get(Settle(start))(t)
	for _, edit := range []struct {
		old     string
		rename  func(*Objects)
		refusal string
	}{
		{"Database", machines("Compute", 1), "the role Compute belongs to"},
		{"Database", machines("New", 1, "absent"), "has no subnet named"},
		{"Database", machines("New", 500), "is full"},
		{"Database", machines("New", 1), ""},
		{"Database", machines("New", 0), ""},
		{"Redis", service("Compute", "internal_api"), "the role Compute belongs to"},
		{"Redis", service("New", "absent"), "has no subnet named"},
		{"Redis", service("compute-0", "internal_api"), "has a host named compute-0"},
		{"Redis", service("New", "internal_api"), ""},
		{"Queue", ownSet(1, "absent"), "has no subnet named"},
		{"Queue", ownSet(500), "is full"},
		{"Queue", ownSet(1), ""},
	} {
		o := start.DeepCopy()
		edit.rename(&o)
		o, err := Settle(o)
		if edit.refusal == "" {
			if must.Succeed(t, err); len(o.Hosts(edit.old)) != 0 {
				t.Errorf("%s is renamed, and still has the hosts %v", edit.old, o.Hosts(edit.old))
			}
			continue
		}
		if refuses(t, err, edit.refusal); len(o.Hosts(edit.old)) != 1 {
			t.Errorf("after %q, %s has the hosts %v", edit.refusal, edit.old, o.Hosts(edit.old))
		}
		o.ControlPlanes[0].Spec, Named(o.VMSets, "own").Spec = start.ControlPlanes[0].Spec, Named(start.VMSets, "own").Spec
		if o = must.Get(Settle(o))(t); !equality.Semantic.DeepEqual(o.NetConfigs[0].Status.Hosts, start.NetConfigs[0].Status.Hosts) {
			t.Errorf("undoing the edit of %s after %q leaves %v", edit.old, edit.refusal, o.NetConfigs[0].Status.Hosts)
		}
	}
}

func TestARenamedRoleMayHaveTheAddressesThatItFrees(t *testing.T) {
	o := exampleObjects(t)
	o.NetConfigs[0].Spec.PreserveReservations = new(false)
	for _, name := range []string{"Database", "Renamed"} {
		o.ControlPlanes[0].Spec.VirtualMachineRoles = map[string]ospv1.VMRole{
			"machines": {RoleCount: 150, VMTemplate: ospv1.VMTemplate{RoleName: name, Networks: []string{"ctlplane"}}},
		}
		o = must.Get(Settle(o))(t)
	}
	if len(o.Hosts("Database")) != 0 || len(o.Hosts("Renamed")) != 150 {
		t.Errorf("the old role has %d hosts and the new one %d", len(o.Hosts("Database")), len(o.Hosts("Renamed")))
	}
	ensure(&o.IPSets, "more", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "More", HostCount: 150}
	_, err := Settle(o)
	refuses(t, err, "is full")
}

func TestARenamedIPSetMayHaveWhatItFreesUnlessAnotherWouldTakeIt(t *testing.T) {
	o := exampleObjects(t)
	o.NetConfigs[0].Spec.PreserveReservations = new(false)
	ensure(&o.IPSets, "jump-hosts", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "Jump", HostCount: 150} // The pool has 241.
	o = must.Get(Settle(o))(t)
	Named(o.IPSets, "jump-hosts").Spec.RoleName = "Boss"
	if renamed := must.Get(Settle(o))(t); len(renamed.Hosts("Jump")) != 0 || len(renamed.Hosts("Boss")) != 150 {
		t.Errorf("the old role has %d hosts and the new one %d", len(renamed.Hosts("Jump")), len(renamed.Hosts("Boss")))
	}
	Named(o.BaremetalSets, "compute").Spec.Count, Named(o.BaremetalSets, "compute").Spec.Networks = 150, []string{"ctlplane"}
	o, err := Settle(o)
	if refuses(t, err, "the role Boss needs 150"); len(o.Hosts("Jump")) != 150 {
		t.Errorf("the old role has %d hosts", len(o.Hosts("Jump")))
	}
}

func TestWhatARefusedRenameKeepsHoldsItsNetUntilItsIPSetIsDeleted(t *testing.T) {
	o := exampleObjects(t)
	o.BaremetalSets = nil
	ensure(&o.IPSets, "jump-hosts", &o.NetConfigs[0]).Spec = ospv1.IPSetSpec{RoleName: "Jump", HostCount: 1, Networks: []string{"tenant"}}
	o = must.Get(Settle(o))(t)
	Named(o.IPSets, "jump-hosts").Spec = ospv1.IPSetSpec{RoleName: "Boss", HostCount: 1, Networks: []string{"absent"}}
	o.ControlPlanes[0].Spec.AdditionalServiceVIPs = map[string]string{"Cache": "absent", "OVNDBs": "internal_api"}
	o, err := Settle(o)
	refuses(t, err, "has no subnet named")
	for _, object := range []Object{Named(o.Nets, "tenant"), Named(o.IPSets, "redis")} {
		object.SetDeletionTimestamp(&metav1.Time{Time: time.Unix(1, 0)})
	}
	o, err = Settle(o)
	if refuses(t, err, "has no subnet named"); !o.hasHosts("Jump") || o.hasHosts("Redis") || Named(o.IPSets, "redis") != nil {
		t.Errorf("Jump has the hosts %v, and Redis %v", o.Hosts("Jump"), o.Hosts("Redis"))
	}
}

func TestNoHostOutlivesTheIPSetsHoweverTheyAreEdited(t *testing.T) {
	start := exampleObjects(t)
	start.ControlPlanes, start.BaremetalSets, start.NetConfigs[0].Spec.Networks = nil, nil, start.NetConfigs[0].Spec.Networks[:1]
	start = must.Get(Settle(start))(t)
	roles, gone := []string{"Jump", "Bastion", "Boss"}, &metav1.Time{Time: time.Unix(1, 0)}
	hostsSeen := 0
	for seed := range uint64(testenv.Rounds(40, 1000)) {
		random, o := rand.New(rand.NewPCG(seed, 0)), start.DeepCopy()
		for range 12 {
			set := ensure(&o.IPSets, []string{"jump", "first", "second"}[random.IntN(3)], &o.NetConfigs[0])
			if random.IntN(5) == 0 {
				set.DeletionTimestamp = gone
			} else {
				set.Spec = ospv1.IPSetSpec{RoleName: roles[random.IntN(3)], HostCount: 1 + random.IntN(3), Networks: []string{"ctlplane", "absent"}[:1+random.IntN(4)/3]}
			}
			for range 1 + random.IntN(8) {
				o = storeSome(random, o)
			}
		}
		hostsSeen += len(readBook(Named(o.Nets, "ctlplane")).hosts())
		for i := range o.IPSets {
			o.IPSets[i].DeletionTimestamp = gone
		}
		o = must.Get(Settle(o))(t)
		if hosts := readBook(Named(o.Nets, "ctlplane")).hosts(); len(hosts) > 0 || len(o.IPSets) > 0 {
			t.Errorf("seed %d: %d sets and the hosts %v are left", seed, len(o.IPSets), hosts)
		}
	}
	if hostsSeen < 40 {
		t.Errorf("the sets had only %d hosts", hostsSeen)
	}
}
