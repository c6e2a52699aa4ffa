package rack

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
)

// Facts are everything that a decision about a BMC rests on.
type Facts struct {
	Machine *metal3.BareMetalHost
	Record  Record
	State   bmc.State
	// OwnMedia is set if the drive holds an image that the hub made for this host, whose mount a reset may not have followed.
	OwnMedia bool
	// Host is the record of the machine's Agent, or nil if it has none.
	Host *host.Record
	// HostMarks are that Agent's, if it stays the machine's whatever the BMC says.
	HostMarks []string
	// Contact is unknown, and not lost, for a while after the hub starts.
	Contact host.Contact
	// CutOff is set for a host that ran discovery until its key was retired, which explains its silence.
	CutOff bool
	// ImageURL is empty while the host has no image.
	ImageURL     string
	VirtualMedia bool
	// Paused is set while the hub may change nothing.
	Paused bool
}

// Step is what the BMC is to do, in the order of the fields. The zero value is nothing.
type Step struct {
	Eject bool
	// Discover mounts the image if there is a drive, and Boot is then that or the network.
	Discover bool
	Boot     bmc.Device
	// Power is nil to leave that alone.
	Power *bmc.Power
	// Rebooted means that the annotation reboot.metal3.io has been heeded.
	Rebooted bool
}

// Starts reports whether the step starts the machine, which is what is paced.
func (s Step) Starts() bool { return s.Power != nil && (*s.Power == bmc.On || *s.Power == bmc.Reset) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Decide returns the next step, and the record to store once it has been taken.
func Decide(f Facts) (Step, Record) {
	record := f.Noted()
	_, reboot := f.Machine.Annotations[metal3.RebootAnnotation]
	// A host that has fallen silent in a write may be reset on request.
	writing := f.Host != nil && f.Host.Busy() && (f.Contact != host.ContactLost || !reboot)
	start := new(bmc.On)
	if f.State.On {
		start = new(bmc.Reset)
	}
	switch off := !f.Machine.Spec.Online || HeldBy(f.Machine) != "" && !writing; {
	case f.Paused:
		return Step{}, record
	case off && f.State.On && !f.Machine.Spec.DisablePowerOff && record.Installed != "" && f.gentle():
		return Step{Power: new(bmc.Shutdown)}, record
	case off && f.State.On && !f.Machine.Spec.DisablePowerOff:
		return Step{Power: new(bmc.Off)}, record
	case off || writing && f.State.On:
		return Step{}, record
	case !f.needsDiscovery(record):
		return f.keepRunning(record, start, reboot)
	case f.ImageURL == "":
		return Step{}, record
	}
	image, reason := digest(f.ImageURL), record.BootedFor
	if f.Host != nil && f.Host.AwaitsDiscovery {
		reason = unbinding(*f.Host)
	}
	// A machine that runs something unknown may be an install that a restored hub has never heard of.
	// The current image in its drive is from a mount that no reset has followed yet.
	mounted := record.Mounted(f.State) || f.State.Media == f.ImageURL
	runsDiscovery := f.CutOff || f.Contact == host.ContactRecent && f.Host.Phase() != host.PhaseOffered || f.Host == nil && mounted
	first := record.Booted == "" && f.Host == nil
	if f.State.On && !reboot && !first && reason == record.BootedFor && (image == record.Booted || record.Booted == "" || !runsDiscovery) {
		return Step{}, record
	}
	step := Step{Discover: true, Boot: bmc.Network, Power: start, Rebooted: reboot}
	if record.Booted, record.BootedFor = image, reason; f.VirtualMedia {
		step.Boot = bmc.CD
	}
	return step, record
}

// Noted returns the record with what the Agent shows of an install.
func (f Facts) Noted() Record {
	record := f.Record
	if f.Host != nil && !f.Host.LeftRunning {
		if record.Installed = ""; f.Host.Committed() {
			record.Installed = f.Host.Attempt.ID
		}
	}
	return record
}

func (f Facts) needsDiscovery(record Record) bool {
	// A write that lost its power starts again from discovery.
	interrupted := f.Host != nil && f.Host.Phase() == host.PhaseClaimed
	_, asked := f.Machine.Annotations[metal3.RebootAnnotation]
	return (record.Installed == "" || interrupted || asked && f.Host != nil && f.Host.LeftRunning) && !f.Machine.Spec.ExternallyProvisioned && f.Machine.Labels[v1beta1.InfraEnvLabel] != ""
}

// keepRunning is for a host that has a system. Only a person's request, or its being stuck in discovery, reboots it.
func (f Facts) keepRunning(record Record, start *bmc.Power, reboot bool) (Step, Record) {
	step := Step{Eject: record.Installed != "" && (f.OwnMedia || record.Mounted(f.State)), Rebooted: reboot}
	stuck := f.Host != nil && f.Host.Phase() == host.PhaseWritten && f.Contact == host.ContactRecent && f.Host.Attempt.BootID != f.Host.Boot.ID
	switch {
	case stuck && record.SentToDisk != record.Installed:
		step.Boot, step.Power, record.SentToDisk = bmc.Disk, start, record.Installed
	case reboot || !f.State.On:
		step.Power = start
	}
	return step, record
}

// HeldBy returns the first of the annotations that keep a machine off, or "".
func HeldBy(machine *metal3.BareMetalHost) (first string) {
	for name := range machine.Annotations {
		if strings.HasPrefix(name, metal3.RebootAnnotation+"/") && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// gentle reports whether the operating system is to be asked first.
func (f Facts) gentle() bool {
	for name, value := range f.Machine.Annotations {
		if strings.HasPrefix(name, metal3.RebootAnnotation) && strings.Contains(value, `"hard"`) {
			return false
		}
	}
	return true
}

// LeftAlone reports whether the machine's annotations forbid any call to its BMC.
func LeftAlone(machine *metal3.BareMetalHost) bool {
	_, paused := machine.Annotations[metal3.PausedAnnotation]
	_, detached := machine.Annotations[metal3.DetachedAnnotation]
	return paused || detached
}
