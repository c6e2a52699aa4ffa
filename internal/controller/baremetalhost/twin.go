package baremetalhost

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/rack"
)

// twinOf finds another BareMetalHost of this machine that has a system to lose, and maybe no Agent to show it.
func (c *Controller) twinOf(m *machine, record rack.Record) *machine {
	if hasSystem(m, record) {
		return nil // Else two would hold each other.
	}
	for _, term := range twinTerms(m, record) {
		for _, other := range c.machines.Find(term) {
			if other.UID == m.UID || strings.HasPrefix(term, byBMC) && namesAnotherSystem(m, other) {
				continue
			}
			if theirs, unreadable := rack.RecordOf(other); unreadable != nil || hasSystem(other, theirs) && !areTwoMachines(m, other, record, theirs) {
				return other
			}
		}
	}
	return nil
}

func hasSystem(m *machine, record rack.Record) bool {
	return record.Installed != "" || m.Spec.ExternallyProvisioned || !enrols(m)
}

const byBMC, byIdentity = "BMC ", "Identity "

var schemeOrUsualPort = regexp.MustCompile(`^https?://|:(80|443|623)$`)

// twinTerms are the BMC's host, and all that the BMC says if that has cards: the rest may be a whole batch's.
func twinTerms(m *machine, record rack.Record) []string {
	address, err := bmc.ParseAddress(m.Spec.BMC.Address)
	if err != nil {
		return nil
	}
	terms := []string{byBMC + schemeOrUsualPort.ReplaceAllString(strings.ToLower(address.Host), "")}
	if record.IdentityOf == m.Spec.BMC.Address && len(record.Identity.MACs) > 0 {
		terms = append(terms, byIdentity+strings.Join(rack.IdentityMarks(record.Identity), " "))
	}
	return terms
}

// namesAnotherSystem is for two objects of one BMC. An address with no system means its only one.
func namesAnotherSystem(a, b *machine) bool {
	first, second := addressOf(a).System, addressOf(b).System
	return first != "" && second != "" && first != second
}

// areTwoMachines tells that an address has passed to a new machine. IPMI and Redfish may describe one machine differently.
func areTwoMachines(a, b *machine, ofA, ofB rack.Record) bool {
	first, second := knownMarks(a, ofA), knownMarks(b, ofB)
	return addressOf(a).IPMI == addressOf(b).IPMI && len(first) > 0 && len(second) > 0 &&
		!slices.ContainsFunc(first, func(mark string) bool { return slices.Contains(second, mark) })
}

func knownMarks(m *machine, record rack.Record) []string {
	var identity bmc.Identity
	if record.IdentityOf == m.Spec.BMC.Address {
		identity = record.Identity
	}
	identity.Serials = append(slices.Clone(identity.Serials), m.Annotations[v1alpha1.SerialAnnotation])
	marks := rack.IdentityMarks(identity)
	// A MAC alone shows no difference, since the other object may name another card.
	if len(marks) > 0 && m.Spec.BootMACAddress != "" {
		marks = append(marks, strings.ToLower(m.Spec.BootMACAddress))
	}
	return marks
}

func addressOf(m *machine) bmc.Address {
	address, _ := bmc.ParseAddress(m.Spec.BMC.Address) // One that is wrong has no terms.
	return address
}

// nameFor tells nothing of another namespace.
func nameFor(reader, other *machine) string {
	if other.Namespace != reader.Namespace {
		return "the one in another namespace"
	}
	return other.Name
}
