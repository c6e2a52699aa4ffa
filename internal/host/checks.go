package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

// Requirements is the least hardware that an install needs.
type Requirements struct {
	CPUs        int64
	MemoryBytes int64
	DiskBytes   int64
}

// DefaultRequirements apply where no profile says otherwise.
var DefaultRequirements = Requirements{CPUs: 1, MemoryBytes: 512 << 20, DiskBytes: 2e9}

var openShiftRequirements = map[string]Requirements{
	"worker":  {CPUs: 2, MemoryBytes: 8 << 30, DiskBytes: 100e9},
	"master":  {CPUs: 4, MemoryBytes: 16 << 30, DiskBytes: 100e9},
	"arbiter": {CPUs: 2, MemoryBytes: 8 << 30, DiskBytes: 50e9},
}

// RequirementsOf fills a profile's gaps with the defaults.
func RequirementsOf(profile v1alpha1.InstallProfileSpec, role string) Requirements {
	out, spec := DefaultRequirements, profile.Requirements
	if profile.Join == v1alpha1.JoinOpenShift {
		out = cmp.Or(openShiftRequirements[role], out)
	}
	out.CPUs = cmp.Or(spec.CPUs, out.CPUs)
	if spec.Memory != nil {
		out.MemoryBytes = spec.Memory.Value()
	}
	if spec.Disk != nil {
		out.DiskBytes = spec.Disk.Value()
	}
	return out
}

// floor is what is asked of a host before it is bound.
func (r Requirements) floor() Requirements {
	d := DefaultRequirements
	return Requirements{CPUs: min(r.CPUs, d.CPUs), MemoryBytes: min(r.MemoryBytes, d.MemoryBytes), DiskBytes: min(r.DiskBytes, d.DiskBytes)}
}

// The statuses of a check.
const (
	checkSuccess  = "success"
	checkFailure  = "failure"
	checkPending  = "pending"
	checkError    = "error"
	checkDisabled = "disabled"
	// checkSkipped leaves a check that does not apply out of the list.
	checkSkipped = ""
	// checkDeferred shows as pending, and does not make the host insufficient.
	checkDeferred = "deferred"
)

type gate int

const (
	// gateState checks decide the state directly, and cannot be switched off.
	gateState gate = iota
	gateAlways
	gateBound
	// gateSafety is gateBound that cannot be switched off.
	gateSafety
	gateInfo
)

// subject is what the checks look at.
type subject struct {
	inventory       *wire.Inventory
	boot            Boot
	connected       bool
	nodeName        string
	nameTakenBy     string
	released        []string
	needs           Requirements
	duplicateOf     string
	sharedID, bound bool
	standalone      bool
	needsEndpoint   bool
	endpoint        EndpointTest
	networks        []string
}

type check struct {
	id, category string
	gate         gate
	run          func(*subject) (status, message string)
}

// checks is sorted by ID, which is the order in status.
var checks = []check{
	{"belongs-to-machine-cidr", "network", gateBound, checkInMachineNetworks},
	{"compatible-agent", "hardware", gateBound, checkProtocol},
	{"connected", "network", gateState, checkConnected},
	{"has-cpu-cores-for-role", "hardware", gateBound, func(s *subject) (string, string) { return checkCPUs(s, s.needs) }},
	{"has-default-route", "network", gateBound, checkDefaultRoute},
	{"has-inventory", "hardware", gateState, checkInventory},
	{"has-memory-for-role", "hardware", gateBound, func(s *subject) (string, string) { return checkMemory(s, s.needs) }},
	{"has-min-cpu-cores", "hardware", gateAlways, func(s *subject) (string, string) { return checkCPUs(s, s.needs.floor()) }},
	{"has-min-memory", "hardware", gateAlways, func(s *subject) (string, string) { return checkMemory(s, s.needs.floor()) }},
	{"has-min-valid-disks", "hardware", gateAlways, checkDisks},
	{"hostname-unique", "hardware", gateBound, checkNameUnique},
	{"hostname-valid", "hardware", gateAlways, checkNameValid},
	{"identity-unique", "hardware", gateInfo, checkIdentity},
	{"ignition-downloadable", "network", gateBound, checkEndpoint},
	{"inventory-not-partially-truncated", "hardware", gateInfo, checkTruncation},
	{"machine-cidr-defined", "network", gateBound, checkMachineNetworks},
	{"media-connected", "network", gateAlways, checkMedium},
	{"no-earlier-install", "hardware", gateSafety, checkReceipts},
	{"non-overlapping-subnets", "network", gateBound, checkSubnets},
	{"ntp-synced", "network", gateInfo, checkTimeSources},
	{"time-synced-between-host-and-service", "network", gateBound, checkClock},
}

// OptionalChecks returns the IDs of the checks that can be switched off.
func OptionalChecks() []string {
	var ids []string
	for _, c := range checks {
		if c.optional() {
			ids = append(ids, c.id)
		}
	}
	return ids
}

func (c check) optional() bool { return c.gate != gateState && c.gate != gateSafety }

// verdict is the outcome of all checks.
type verdict struct {
	results map[string][]v1beta1.ValidationResult
	// failures holds the messages of the checks that block the host.
	failures []string
}

func judge(s subject, bound bool, disabled []string) verdict {
	if !bound {
		s.needs = s.needs.floor()
	}
	v := verdict{results: map[string][]v1beta1.ValidationResult{}}
	for _, c := range checks {
		if !bound && (c.gate == gateBound || c.gate == gateSafety) {
			continue
		}
		status, message := c.run(&s)
		switch {
		case status == checkSkipped:
			continue
		case c.optional() && slices.Contains(disabled, c.id):
			status, message = checkDisabled, "This check is switched off."
		case status == checkDeferred:
			status = checkPending
		case c.gate != gateState && !hasInventory(s.inventory):
			status, message = checkPending, "The host has not reported its hardware."
		case c.gate != gateState && c.gate != gateInfo && status != checkSuccess:
			v.failures = append(v.failures, message)
		}
		v.results[c.category] = append(v.results[c.category], v1beta1.ValidationResult{ID: c.id, Status: status, Message: message})
	}
	v.failures = slices.Compact(v.failures)
	return v
}

func pass(format string, args ...any) (string, string) {
	return checkSuccess, fmt.Sprintf(format, args...)
}

func fail(format string, args ...any) (string, string) {
	return checkFailure, fmt.Sprintf(format, args...)
}

func hasInventory(inventory *wire.Inventory) bool {
	return inventory.CPU.Count > 0 && max(inventory.Memory.PhysicalBytes, inventory.Memory.UsableBytes) > 0
}

func checkConnected(s *subject) (string, string) {
	if !s.connected && !s.inventory.Boot.MediumLost {
		return fail("%s", disconnectedMessage)
	}
	return pass("The host is in contact with the hub.")
}

func checkInventory(s *subject) (string, string) {
	if !hasInventory(s.inventory) {
		return fail("The host has not reported its CPUs and memory; look at its console.")
	}
	return pass("The host has reported its hardware.")
}

func checkProtocol(s *subject) (string, string) {
	if s.boot.Protocol > wire.Protocol {
		return fail("The agent speaks protocol %d and this hub speaks up to %d; upgrade the hub, or boot the host from this hub's image.", s.boot.Protocol, wire.Protocol)
	}
	return pass("The agent speaks protocol %d.", s.boot.Protocol)
}

func checkCPUs(s *subject, needs Requirements) (string, string) {
	if have := s.inventory.CPU.Count; have < needs.CPUs {
		return fail("The host has %d CPUs and %d are needed; use another host, or lower requirements.cpus in the InstallProfile.", have, needs.CPUs)
	}
	return pass("The host has enough CPUs.")
}

func checkMemory(s *subject, needs Requirements) (string, string) {
	// Firmware and the kernel keep some memory, more of it when DMI gives no total.
	const tolerance = 100 << 20
	have := s.inventory.Memory.PhysicalBytes
	if have == 0 {
		have = s.inventory.Memory.UsableBytes + s.inventory.Memory.UsableBytes/50
	}
	if have < needs.MemoryBytes-tolerance {
		return fail("The host has %d MiB of memory and %d MiB are needed; add memory, or lower requirements.memory in the InstallProfile.", have>>20, needs.MemoryBytes>>20)
	}
	return pass("The host has enough memory.")
}

// JoinPathsText is the advice for a disk that fails only for showing twice.
const JoinPathsText = "boot a CoreOS base with the kernel argument rd.multipath=default"

func checkDisks(s *subject) (string, string) {
	set := disks{all: s.inventory.Disks, minBytes: s.needs.DiskBytes}
	if len(set.all) == 0 {
		return checkError, "The host shows no disk; check its cabling, and that its RAID controller exports a volume."
	}
	if set.find(set.eligible) != nil {
		return pass("The host has a disk that can take the install.")
	}
	var why []string
	for i := range set.all[:min(len(set.all), 4)] {
		why = append(why, fmt.Sprintf("%s: %s", set.all[i].Name, strings.Join(set.reasons(&set.all[i]), ", and ")))
	}
	if set.find(func(d *wire.Disk) bool { return len(ineligibility(d, set.minBytes)) == 0 }) != nil {
		return fail("No disk can take the install (%s); if those are two paths to one disk, %s.", strings.Join(why, "; "), JoinPathsText)
	}
	return fail("No disk can take the install (%s); add a disk of at least %s, or lower requirements.disk in the InstallProfile.", strings.Join(why, "; "), gigabytes(set.minBytes))
}

func checkNameValid(s *subject) (string, string) {
	if flaw := HostnameFlaw(s.nodeName); flaw != "" {
		return fail("The host needs a name: %s; set spec.hostname.", flaw)
	}
	return pass("The name %s is valid.", s.nodeName)
}

func checkNameUnique(s *subject) (string, string) {
	if s.nameTakenBy != "" {
		return fail("The name %s is also used by %s; remove that, or set another in spec.hostname.", s.nodeName, s.nameTakenBy)
	}
	if s.standalone {
		return pass("The host joins no cluster, so its name is compared with no other.")
	}
	return pass("Nothing else in the cluster has the host's name.")
}

func checkTruncation(s *subject) (string, string) {
	if cuts := s.inventory.Truncated; len(cuts) > 0 {
		return fail("The inventory was cut to fit: %s. Name the install disk in spec.installation_disk_id to keep it listed.", strings.Join(cuts, "; "))
	}
	return checkSkipped, ""
}

// checkReceipts looks at every disk: a hub restored from an old backup may
// have chosen another disk than the one that it once wrote.
func checkReceipts(s *subject) (string, string) {
	var attempts, holders []string
	for _, d := range s.inventory.Disks {
		if d.Receipt != nil && d.Receipt.Complete && !slices.Contains(s.released, d.Receipt.Attempt) {
			attempts, holders = append(attempts, d.Receipt.Attempt), append(holders, d.ID)
		}
	}
	if len(attempts) > 0 {
		return fail("The disk %s holds a finished install. Boot the host from it; or, to erase it, annotate the Agent with %s=%s.",
			strings.Join(holders, " and "), v1alpha1.ReleaseAttemptAnnotation, strings.Join(attempts, ","))
	}
	return pass("No disk holds an install that is still in force.")
}

// EarlierInstall tells of a receipt that would hold the host up once it is bound, or is "".
func EarlierInstall(agent *v1beta1.Agent, record Record, inventory *wire.Inventory) string {
	if status, message := checkReceipts(&subject{inventory: inventory, released: released(agent, record)}); status != checkSuccess {
		return message
	}
	return ""
}

func checkIdentity(s *subject) (string, string) {
	switch {
	case s.duplicateOf != "":
		return fail("%s", duplicateMessage(s.duplicateOf))
	case s.sharedID:
		return fail("Other hardware reports the same ID, so this Agent's name also follows from a MAC; give each board its own serial number.")
	}
	return checkSkipped, ""
}

func duplicateMessage(other string) string {
	return "The Agent " + other + " has one of this host's MACs, so both are probably one machine; delete the stale one."
}

// Blocks reports whether a check can keep a host from being installed.
func Blocks(id string) bool {
	return slices.ContainsFunc(checks, func(c check) bool { return c.id == id && c.gate != gateInfo })
}
