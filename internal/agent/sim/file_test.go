package sim_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	asYAML = `systemVendor: {serialNumber: "0012345", productName: "R/1 🚀"}
memory:
  physicalBytes: 64000000000
interfaces: [{macAddress: "02:00:00:00:07:01", hasCarrier: true, ipV4Addresses: [192.0.2.7/24]}]
disks: [{serial: "1E10", wwn: "0x5000c500a1b2c3d4", receipt: {complete: true}}]
`
	asJSON = `{"systemVendor": {"serialNumber": "0012345", "productName": "R\/1 \ud83d\ude80"}, "memory": {"physicalBytes": 64000000000}, "cpu": null,
	"interfaces": [{"macAddress": "02:00:00:00:07:01", "hasCarrier": true, "ipV4Addresses": ["192.0.2.7/24"]}],
	"disks": [{"serial": "1E10", "wwn": "0x5000c500a1b2c3d4", "receipt": {"complete": true}, "installationEligibility": {"eligible": true}}]}`
	asAgent = `{"kind": "Agent", "spec": {}, "status": {"inventory": ` + asJSON + `}}`
)

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(asYAML) }

func TestAnInventoryReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := wire.Inventory{
		SystemVendor: wire.SystemVendor{SerialNumber: "0012345", ProductName: "R/1 🚀"},
		Memory:       wire.Memory{PhysicalBytes: 64e9},
		Interfaces:   []wire.Interface{{MACAddress: "02:00:00:00:07:01", HasCarrier: true, IPv4Addresses: []string{"192.0.2.7/24"}}},
		Disks:        []wire.Disk{{Serial: "1E10", WWN: "0x5000c500a1b2c3d4", Receipt: &wire.Receipt{Complete: true}}},
	}
	fromWindows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edited("\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"YAML":                         asYAML,
		"UTF-16 with CRLF":             fromWindows,
		"text with no quotes":          edited(`"`, ""),
		"numbers and truths in quotes": edited("64000000000", `"64000000000"`, "true", `"true"`),
		"other spellings":              edited("64000000000", "6.4e+10", "true", "Yes", "ipV4", "ipv4"),
		"a merge":                      edited("physicalBytes: 64000000000", "<<: {physicalBytes: 64_000_000_000}"),
		"between document marks":       "---\n" + asYAML + "---\n",
		"JSON with escapes":            asJSON,
		"an Agent":                     asAgent,
		"a list of one Agent":          `{"kind": "List", "items": [` + asAgent + `]}`,
	} {
		if got, warnings, err := sim.ReadInventory(strings.NewReader(text)); err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, warnings %q, error %v", name, got, warnings, err)
		}
	}
}

func TestABadInventoryIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct{ text, says string }{
		{"# nothing\n", "it is empty"},
		{"junk", "not YAML or JSON in the shape"},
		{asYAML + strings.Repeat("\n", 4<<20), "larger than 4 MiB"},
		{asYAML + "---\n" + asYAML, "it holds 2 hosts"},
		{`{"items": [` + asAgent + "," + asAgent + `]}`, "it holds 2 hosts"},
		{"kind: Agent", "no status.inventory"},
		{asYAML + "memory: {}", `"memory" already defined at line 2`},
		{"```yaml\n" + asYAML + "```", "line 1 has a Markdown fence"},
		{edited("  phys", "\tphys"), "line 3 has a tab"},
		{edited("memory:\n", "memory:\u00a0\n"), "line 2 has a no-break space"},
		{"{\n// ours\n" + asJSON[1:], "line 2 has a // comment"},
		{edited("64000000000", "64Gi"), `memory.physicalBytes is "64Gi"`},
		{edited("64000000000", "1.5"), "use a whole decimal number"},
		{edited("64000000000", "Infinity"), "use a whole decimal number"},
		{edited("hasCarrier: true", "hasCarrier: up"), `interfaces[0].hasCarrier is "up"`},
		{edited("[192.0.2.7/24]", "192.0.2.7/24"), "interfaces[0].ipV4Addresses must be a list"},
		{edited(`"1E10"`, "[a]"), "disks[0].serial must be a single value"},
		{asYAML + "cpu: 8", "cpu must have fields"},
		{edited(":07:01", ""), "no interface with a macAddress"},
	} {
		if _, _, err := sim.ReadInventory(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("want %q, got %v", c.says, err)
		}
	}
}

func TestWhatAHostWillLackIsNamed(t *testing.T) {
	_, warnings, err := sim.ReadInventory(strings.NewReader(edited("serial:", "seriall:", "/24]}", `, "2001:db8::7/64"]}, {macAddress: none}`)))
	want := []string{
		`"disks[0].seriall" is not a field of an inventory`,
		`interfaces[0]: "192.0.2.7" is not ADDRESS/PREFIX of its list's IP version`,
		`interfaces[0]: "2001:db8::7/64" is not ADDRESS/PREFIX of its list's IP version`,
		`interfaces[1]: "none" is not a MAC address`,
	}
	if err != nil || !slices.Equal(warnings, want) {
		t.Errorf("warnings %q, error %v", warnings, err)
	}
}
