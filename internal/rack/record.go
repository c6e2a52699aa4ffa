// Package rack holds the rules of a BareMetalHost: which Agent is its, what it
// tells that Agent, and what its BMC is to do. Values in, values out.
package rack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/wire"
)

const recordVersion = 1

// Record is what must be remembered about a BMC. It is a stored format, kept in an annotation so that it survives a restore.
type Record struct {
	Version int `json:"version"`
	// Identity was read from the BMC at IdentityOf, which is an address.
	Identity   bmc.Identity `json:"identity,omitzero"`
	IdentityOf string       `json:"identityOf,omitempty"`
	// Booted is a digest of the image that the host was last sent to, and BootedFor of the reason.
	Booted    string `json:"booted,omitempty"`
	BootedFor string `json:"bootedFor,omitempty"`
	// Installed is the attempt that the host's Agent last showed. It holds while the Agent is absent.
	Installed string `json:"installed,omitempty"`
	// SentToDisk is the attempt whose host was rebooted out of discovery.
	SentToDisk string `json:"sentToDisk,omitempty"`
	// Mirrored is the boot whose inventory Metal3 has been given.
	Mirrored string `json:"mirrored,omitempty"`
	// Refused is a keyed digest of credentials that the BMC did not take.
	Refused string `json:"refused,omitempty"`
}

// RecordOf reads a host's record. After an error its BMC must be left alone.
func RecordOf(machine *metal3.BareMetalHost) (Record, error) {
	record := Record{Version: recordVersion}
	text, has := machine.Annotations[v1alpha1.BMCRecordAnnotation]
	if has && (json.Unmarshal([]byte(text), &record) != nil || record.Version != recordVersion) {
		return Record{}, fmt.Errorf("the annotation %s cannot be read; upgrade the hub, or restore it from a backup", v1alpha1.BMCRecordAnnotation)
	}
	return record, nil
}

// Encode returns the stored form.
func (r Record) Encode() string {
	text, _ := json.Marshal(r) // Strings and numbers always marshal.
	return string(text)
}

// Mounted reports whether the drive holds the image that the host was last sent to.
func (r Record) Mounted(state bmc.State) bool {
	return state.Media != "" && digest(state.Media) == r.Booted
}

// MarksOf returns what a BareMetalHost's machine is known by: its boot MAC if
// that is given, else all that its BMC reports.
func MarksOf(machine *metal3.BareMetalHost) []string {
	if mac := machine.Spec.BootMACAddress; mac != "" {
		return []string{strings.ToLower(mac)}
	}
	record, _ := RecordOf(machine) // An unreadable one has no identity.
	record.Identity.Serials = append(record.Identity.Serials, machine.Annotations[v1alpha1.SerialAnnotation])
	return IdentityMarks(record.Identity)
}

// IdentityMarks returns what a machine is known by, of all that its BMC says.
func IdentityMarks(identity bmc.Identity) []string {
	marks := host.Marks(&wire.Inventory{SystemVendor: wire.SystemVendor{UUID: identity.UUID}})
	for _, serial := range identity.Serials {
		marks = append(marks, host.Marks(&wire.Inventory{SystemVendor: wire.SystemVendor{SerialNumber: serial}})...)
	}
	marks = append(marks, identity.MACs...)
	slices.Sort(marks)
	return slices.Compact(marks)
}

// Identified returns the record with what the BMC at the machine's address says of itself,
// unless that shows a mistyped address, which must not reset someone else's machine.
func (f Facts) Identified(found bmc.Identity) (Record, error) {
	record := f.Record
	mac := strings.ToLower(f.Machine.Spec.BootMACAddress)
	// A BMC that reports no serial number is vouched for by its UUID.
	label := cmp.Or(cmp.Or(found.Serials...), found.UUID)
	vouched := label != "" && strings.EqualFold(strings.TrimSpace(f.Machine.Annotations[v1alpha1.SerialAnnotation]), label)
	switch confirmed, err := CheckSerial(f.Machine, found.Serials); {
	case err != nil:
		return record, err
	case f.State.On && mac != "" && len(found.MACs) > 0 && !slices.Contains(found.MACs, mac) && !confirmed && f.Host == nil:
		return record, fmt.Errorf("the BMC's machine is running, and it does not list the card %s; correct spec.bmc.address, or if it is right, power the machine off or put its serial number in the annotation %s", mac, v1alpha1.SerialAnnotation)
	case !confirmed && !vouched && f.contradictsHost(found):
		return record, fmt.Errorf("the BMC's machine has no card, serial number or UUID of this host's Agent; correct spec.bmc.address, or if it is right, put %s in the annotation %s", cmp.Or(label, "its serial number"), v1alpha1.SerialAnnotation)
	}
	if !reflect.DeepEqual(record.Identity, found) {
		record.Booted, record.BootedFor = "", ""
	}
	record.Identity, record.IdentityOf = found, f.Machine.Spec.BMC.Address
	return record, nil
}

// contradictsHost needs more than a lack of shared marks: a BMC that lists no card may spell the rest its own way.
func (f Facts) contradictsHost(found bmc.Identity) bool {
	marks, earlier := IdentityMarks(found), IdentityMarks(f.Record.Identity)
	share := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(mark string) bool { return slices.Contains(b, mark) })
	}
	return len(f.HostMarks) > 0 && len(marks) > 0 && !share(marks, f.HostMarks) &&
		(share(earlier, f.HostMarks) || !share(marks, earlier) && (len(earlier) > 0 || len(found.MACs) > 0))
}

// CheckSerial compares a machine's annotation with what a BMC reports. If either is absent, nothing is confirmed or refused.
func CheckSerial(machine *metal3.BareMetalHost, found []string) (confirmed bool, err error) {
	serial := strings.TrimSpace(machine.Annotations[v1alpha1.SerialAnnotation])
	confirmed = slices.ContainsFunc(found, func(own string) bool { return strings.EqualFold(own, serial) })
	if serial != "" && len(found) > 0 && !confirmed {
		err = fmt.Errorf("the BMC's machine has the serial number %s; correct spec.bmc.address, or the annotation %s", strings.Join(found, " or "), v1alpha1.SerialAnnotation)
	}
	return confirmed, err
}

// StaysOnDisk reports whether a host that asks the network is to boot its disk. Its machine may be nil.
// One that its cluster's deletion left running does, until it has been reset into discovery.
func StaysOnDisk(agent host.Record, machine *metal3.BareMetalHost) bool {
	if agent.LeftRunning && machine != nil {
		record, _ := RecordOf(machine) // An unreadable one shows no reset.
		return record.BootedFor != unbinding(agent)
	}
	return agent.BootsFromDisk()
}

func unbinding(agent host.Record) string { return digest(strings.Join(agent.Released, ",")) }

// WithoutCopies drops the simulated Agents if there is a real one, since a copy of a host has its MACs.
func WithoutCopies(agents []*v1beta1.Agent) []*v1beta1.Agent {
	simulated := func(a *v1beta1.Agent) bool { return a.Labels[v1alpha1.SimulatedLabel] != "" }
	if genuine := slices.DeleteFunc(slices.Clone(agents), simulated); len(genuine) > 0 {
		return genuine
	}
	return agents
}
