package baremetalhost

import (
	"slices"
	"testing"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/rack"
)

func TestOneBMCIsKnownUnderEachSpelling(t *testing.T) {
	at := func(address string) *machine {
		return &machine{Spec: metal3.BareMetalHostSpec{BMC: metal3.BMC{Address: address}}}
	}
	owner := at("redfish-virtualmedia://bmc.test/redfish/v1/Systems/1")
	for address, want := range map[string]bool{
		"redfish://BMC.test:443": true, "ipmi://bmc.test": true, "redfish+http://bmc.test/redfish/v1/Systems/1/": true,
		"redfish://bmc.test:8443": false, "ipmi://bmc.test:6230": false, "redfish://bmc.test/redfish/v1/Systems/2": false, "": false,
	} {
		if same := slices.Equal(twinTerms(owner, rack.Record{}), twinTerms(at(address), rack.Record{})) && !namesAnotherSystem(owner, at(address)); same != want {
			t.Errorf("%q gives %t", address, same)
		}
	}
}

func TestOnlyAnswersThatCanBeComparedShowTwoMachines(t *testing.T) {
	type object struct{ scheme, serial, mac string }
	build := func(o object) (*machine, rack.Record) {
		address := o.scheme + "://bmc.test"
		return &machine{Spec: metal3.BareMetalHostSpec{BootMACAddress: o.mac, BMC: metal3.BMC{Address: address}}}, rack.Record{IdentityOf: address, Identity: bmc.Identity{Serials: []string{o.serial}}}
	}
	owner, ofOwner := build(object{"redfish", "OLD-15", "02:00:00:00:00:0a"})
	for newcomer, want := range map[object]bool{
		{"redfish", "NEW-16", ""}:                  true,
		{"redfish", "OLD-15", ""}:                  false,
		{"ipmi", "NEW-16", ""}:                     false,
		{"redfish", "NEW-16", "02:00:00:00:00:0A"}: false,
		{"redfish", "", "02:00:00:00:00:0b"}:       false,
	} {
		if m, record := build(newcomer); areTwoMachines(m, owner, record, ofOwner) != want {
			t.Errorf("%v does not give %t", newcomer, want)
		}
	}
}
