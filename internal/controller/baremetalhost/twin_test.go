package baremetalhost

import (
	"slices"
	"testing"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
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
