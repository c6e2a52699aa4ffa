package overcloud

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

func refuses(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("the error is %v, and should say %q", err, cause)
	}
}

func exampleText(t *testing.T) string {
	var parts []string
	for _, name := range []string{"netconfig", "controlplane", "baremetalsets"} {
		parts = append(parts, string(must.Get(os.ReadFile("../../examples/openstack/"+name+".yaml"))(t)))
	}
	return strings.Join(parts, "---\n")
}

func read(text string) (*Manifests, error) {
	return ReadManifests([]File{{"site.yaml", []byte(text)}}, "")
}

func exampleObjects(t *testing.T) Objects { return must.Get(read(exampleText(t)))(t).Objects }

// storeSome keeps a random part of a step, as a hub does that is killed or meets a conflict.
func storeSome(random *rand.Rand, before Objects) (after Objects) {
	next, old := Step(before, Facts{}), map[string]Object{}
	for _, object := range before.All() {
		old[ID(object)] = object
	}
	for _, object := range next.All() {
		if random.IntN(3) == 0 {
			object = old[ID(object)]
		}
		if object != nil && (!leaving(object) || len(object.GetFinalizers()) > 0) {
			after.Add(object)
		}
	}
	return after
}

func editSomething(random *rand.Rand, o *Objects) {
	role := []string{"Compute", "Ceph", "Networker"}[random.IntN(3)]
	set := ensure(&o.BaremetalSets, strings.ToLower(role), &o.NetConfigs[0])
	if random.IntN(6) == 0 {
		set.DeletionTimestamp, set.Finalizers = &metav1.Time{}, nil
		return
	}
	set.Spec = ospv1.BaremetalSetSpec{RoleName: role, Count: random.IntN(6), Networks: []string{"ctlplane", "tenant", "storage"}[:1+random.IntN(3)]}
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, ospv1.DeleteHostsAnnotation, fmt.Sprint(set.Name, "-", random.IntN(6)))
}

func TestNothingMovesOrIsGivenTwiceHoweverStepsAreCut(t *testing.T) {
	for seed := range uint64(testenv.Rounds(10, 500)) {
		random, objects := rand.New(rand.NewPCG(seed, 0)), exampleObjects(t)
		valueOf, holderOf := map[string]string{}, map[string]string{}
		note := func(port, value string) {
			if valueOf[port] != "" && valueOf[port] != value || holderOf[value] != "" && holderOf[value] != port {
				t.Fatalf("seed %d: %s got %s; it had %q, and that was held by %q", seed, port, value, valueOf[port], holderOf[value])
			}
			valueOf[port], holderOf[value] = value, port
		}
		// A seed whose edits ask for little goes on for longer.
		for step := 0; step < 150 || len(valueOf) < 30 && step < 1500; step++ {
			if random.IntN(8) == 0 {
				editSomething(random, &objects)
			}
			objects = storeSome(random, objects)
			for i, net := range objects.Nets {
				for host, e := range readBook(&objects.Nets[i]) {
					note(host+" on "+net.Name, e.IP)
				}
			}
			for _, record := range objects.MACAddresses {
				for _, role := range record.Spec.RoleReservations {
					for host, macs := range role.Reservations {
						note(host, macs.Reservations["datacentre"])
					}
				}
			}
		}
		objects = must.Get(Settle(objects))(t)
		for _, set := range objects.BaremetalSets {
			if hosts := objects.Hosts(set.Spec.RoleName); len(hosts) != set.Spec.Count {
				t.Fatalf("seed %d: %s has the count %d and the hosts %v", seed, set.Name, set.Spec.Count, hosts)
			}
		}
		if len(valueOf) < 30 {
			t.Fatalf("seed %d: only %d things were given out", seed, len(valueOf))
		}
	}
}

func TestThePoolSkipsWhatNoHostMayHave(t *testing.T) {
	o := exampleObjects(t)
	o.ControlPlanes, o.BaremetalSets = nil, o.BaremetalSets[1:]
	o.BaremetalSets[0].Spec.Count = 3
	spec := &o.NetConfigs[0].Spec
	spec.Networks[0].Subnets[0].IPv4 = ospv1.AddressBlock{CIDR: "10.1.0.0/16", AllocationStart: "10.1.0.255", AllocationEnd: "10.1.1.9", Gateway: "10.1.1.1"}
	spec.Reservations = map[string]ospv1.StaticReservation{"later-0": {IPReservations: map[string]string{"ctlplane": "10.1.1.3"}}}
	var got []string
	for _, reservation := range Named(must.Get(Settle(o))(t).Nets, "ctlplane").Spec.RoleReservations["Compute"].Reservations {
		got = append(got, reservation.IP)
	}
	if !slices.Equal(got, []string{"10.1.0.255", "10.1.1.2", "10.1.1.4"}) {
		t.Errorf("the hosts have %v", got)
	}
}

func TestAnEditThatWouldHarmAHostIsRefusedAndLosesNothing(t *testing.T) {
	settled := must.Get(Settle(exampleObjects(t)))(t)
	heldMAC := settled.MACAddresses[0].Status.MACReservations["compute-0"].Reservations
	for cause, edit := range map[string]func(*ospv1.NetConfigSpec){
		"192.168.25.12 is held by compute-0": func(spec *ospv1.NetConfigSpec) {
			spec.Reservations = map[string]ospv1.StaticReservation{"other": {IPReservations: map[string]string{"ctlplane": "192.168.25.12"}}}
		},
		heldMAC["datacentre"] + " is held by compute-0": func(spec *ospv1.NetConfigSpec) {
			spec.Reservations = map[string]ospv1.StaticReservation{"other": {MACReservations: heldMAC}}
		},
		"no longer a host's address in the subnet tenant": func(spec *ospv1.NetConfigSpec) {
			spec.Networks[5].Subnets[0].IPv4 = ospv1.AddressBlock{CIDR: "172.21.0.0/24", AllocationStart: "172.21.0.10", AllocationEnd: "172.21.0.20"}
		},
		"the subnet tenant was removed": func(spec *ospv1.NetConfigSpec) { spec.Networks = spec.Networks[:5] },
		"write 10.0.0.0/24":             func(spec *ospv1.NetConfigSpec) { spec.Networks[1].Subnets[0].IPv4.CIDR = "10.0.0.1/24" },
		"swap them":                     func(spec *ospv1.NetConfigSpec) { spec.Networks[1].Subnets[0].IPv4.AllocationEnd = "10.0.0.9" },
		"would share the OpenStackNet":  func(spec *ospv1.NetConfigSpec) { spec.Networks[1].Subnets[0].Name = "Internal_API" },
		"isControlPlane on exactly one": func(spec *ospv1.NetConfigSpec) { spec.Networks[1].IsControlPlane = true },
		"letters, digits":               func(spec *ospv1.NetConfigSpec) { spec.Networks[1].Name = "{{ x }}" },
	} {
		o := settled.DeepCopy()
		edit(&o.NetConfigs[0].Spec)
		o, err := Settle(o)
		refuses(t, err, cause)
		if got, want := fmt.Sprint(reservationsIn(&o)), fmt.Sprint(reservationsIn(&settled)); got != want {
			t.Errorf("%s: the reservations became %s", cause, got)
		}
	}
}

func TestRenamingASubnetMovesAndFreesNoAddress(t *testing.T) {
	reserve := func(o *Objects, subnet string) {
		o.NetConfigs[0].Spec.Reservations = map[string]ospv1.StaticReservation{"compute-0": {IPReservations: map[string]string{subnet: "172.17.0.99"}}}
	}
	shrunk := must.Get(Settle(exampleObjects(t)))(t)
	Named(shrunk.BaremetalSets, "compute").Spec.Count--
	shrunk = must.Get(Settle(shrunk))(t)
	reserved := shrunk.DeepCopy()
	reserve(&reserved, "internal_api")
	reserved = must.Get(Settle(reserved))(t)
	old := Named(reserved.Nets, NetName("internal_api"))
	// Each way is a start, and the subnets that the network has before it has only "leaf0".
	for name, way := range map[string]struct {
		start   Objects
		between []string
	}{
		"in one edit": {start: reserved}, "along with a reservation": {start: shrunk},
		"through a typo": {shrunk, []string{"api_laef"}}, "with both for a while": {shrunk, []string{"internal_api", "leaf0"}},
	} {
		o := way.start.DeepCopy()
		subnet := o.NetConfigs[0].Spec.Networks[2].Subnets[0]
		have := func(names ...string) {
			network := &o.NetConfigs[0].Spec.Networks[2]
			network.Subnets = nil
			for _, subnet.Name = range names {
				network.Subnets = append(network.Subnets, subnet)
			}
		}
		if way.between != nil {
			have(way.between...)
			o, _ = Settle(o) // The sets may name a subnet that is gone.
		}
		have("leaf0")
		reserve(&o, "leaf0")
		for _, set := range o.BaremetalSets {
			set.Spec.Networks[slices.Index(set.Spec.Networks, "internal_api")] = "leaf0"
		}
		o = must.Get(Settle(o))(t)
		renamed := Named(o.Nets, "leaf0")
		if was, is := readBook(old), readBook(renamed); !was["compute-1"].Deleted || was["redis"].IP == "" || !maps.Equal(was, is) || len(o.Nets) != len(reserved.Nets) {
			t.Errorf("%s: the addresses were %v, and are %v", name, was, is)
		}
		if was, is := old.Annotations[ospv1.FormerAddressesAnnotation], renamed.Annotations[ospv1.FormerAddressesAnnotation]; was == "" || is != was {
			t.Errorf("%s: the former addresses were %q, and are %q", name, was, is)
		}
	}
}

func TestANetConfigOfAnotherNameKeepsTheMACs(t *testing.T) {
	settled := must.Get(Settle(exampleObjects(t)))(t)
	for _, domain := range []string{"another.example", "not valid!"} {
		o, next := settled.DeepCopy(), exampleObjects(t).NetConfigs[0]
		next.Name, next.Spec.DomainName, o.NetConfigs[0].DeletionTimestamp = "renamed", domain, &metav1.Time{}
		o.NetConfigs = append(o.NetConfigs, next)
		o, _ = Settle(o)
		Named(o.NetConfigs, "renamed").Spec.DomainName = "another.example"
		o = must.Get(Settle(o))(t)
		if len(o.NetConfigs)+len(o.MACAddresses) != 2 || !reflect.DeepEqual(o.MACAddresses[0].Spec.RoleReservations, settled.MACAddresses[0].Spec.RoleReservations) {
			t.Errorf("after the domain %q, the MACs are %v", domain, o.MACAddresses)
		}
	}
}

func TestAReservationInCapitalsIsNotPassedOver(t *testing.T) {
	o := exampleObjects(t)
	o.NetConfigs[0].Spec.Reservations = map[string]ospv1.StaticReservation{"Compute-0": {IPReservations: map[string]string{"ctlplane": "192.168.25.99"}}}
	_, err := Settle(o)
	refuses(t, err, `has "Compute-0", and the host's name is compute-0`)
}

func TestVirtualAddressesAreOnTheControllersSubnet(t *testing.T) {
	o := exampleObjects(t)
	control := &o.NetConfigs[0].Spec.Networks[0]
	control.Subnets = append(control.Subnets, ospv1.Subnet{Name: "leaf", IPv4: ospv1.AddressBlock{CIDR: "192.168.26.0/24", AllocationStart: "192.168.26.10", AllocationEnd: "192.168.26.20"}})
	Named(o.BaremetalSets, "compute").Spec.Networks[0], Named(o.BaremetalSets, "controller").Spec.RoleName = "leaf", "ControllerNoCeph"
	o = o.Select(func(Object) bool { return true })
	if vips := must.Get(Settle(o))(t).ControlPlanes[0].Status.VIPStatus["controlplane"].IPAddresses; vips["ctlplane"] == "" || vips["leaf"] != "" {
		t.Errorf("the virtual addresses are %v", vips)
	}
}

func TestAClaimedHostKeepsItsControlPlaneAddress(t *testing.T) {
	o := exampleObjects(t)
	control := &o.NetConfigs[0].Spec.Networks[0]
	control.Subnets = append(control.Subnets, ospv1.Subnet{Name: "leaf", IPv4: ospv1.AddressBlock{CIDR: "192.168.26.0/24", AllocationStart: "192.168.26.10", AllocationEnd: "192.168.26.20"}})
	o = must.Get(Settle(o))(t)
	set, before := Named(o.BaremetalSets, "compute"), fmt.Sprint(reservationsIn(&o))
	set.Spec.Networks[0], set.Annotations[ospv1.ClaimsAnnotation] = "leaf", `{"compute-1":"openstack/agent"}`
	refused, err := Settle(o)
	if refuses(t, err, "networks lacks ctlplane, which has the address of compute-1;"); fmt.Sprint(reservationsIn(&refused)) != before {
		t.Errorf("the reservations became %v", reservationsIn(&refused))
	}
	delete(set.Annotations, ospv1.ClaimsAnnotation)
	if moved := must.Get(Settle(o))(t); moved.reservedHosts("Compute")["compute-1"].IPAddresses["leaf"] != "192.168.26.11/24" {
		t.Errorf("with no machine, the hosts have %v", moved.reservedHosts("Compute"))
	}
}

func TestTheAddressThatAHostHadGoesToNoOther(t *testing.T) {
	o := must.Get(Settle(exampleObjects(t)))(t)
	growsInto := func(want string) {
		t.Helper()
		set := Named(o.BaremetalSets, "compute")
		host := fmt.Sprint("compute-", set.Spec.Count)
		set.Spec.Count++
		o = must.Get(Settle(o))(t)
		if got := readBook(Named(o.Nets, "ctlplane"))[host].IP; got != want {
			t.Errorf("%s got %s in place of %s", host, got, want)
		}
	}
	o.NetConfigs[0].Spec.Reservations = map[string]ospv1.StaticReservation{
		"compute-0":    {IPReservations: map[string]string{"ctlplane": "192.168.25.40"}},
		"controlplane": {IPReservations: map[string]string{"ctlplane": "192.168.25.41"}},
	}
	growsInto("192.168.25.14")

	// A restore brings the sets back last.
	sets := o.BaremetalSets
	o.BaremetalSets = nil
	o = must.Get(Settle(o))(t)
	o.BaremetalSets = sets
	growsInto("192.168.25.15")

	notes := Named(o.Nets, "ctlplane").Annotations
	if got := notes[ospv1.FormerAddressesAnnotation]; got != "192.168.25.10=controlplane,192.168.25.12=compute-0" {
		t.Errorf("the Net notes %q", got)
	}
	notes[ospv1.FormerAddressesAnnotation] = "compute-0"
	_, err := Settle(o)
	refuses(t, err, "write ADDRESS=HOST")
	notes[ospv1.FormerAddressesAnnotation] = "192.168.25.10=controlplane"
	growsInto("192.168.25.12")
}
