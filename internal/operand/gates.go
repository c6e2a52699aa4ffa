package operand

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// gates holds the state of every gate that we know.
type gates map[string]bool

const (
	gateAlignCPUs             = "alignCPUs"
	gateHotplug               = "declarativeHotplugVolumes"
	gateDisableMDev           = "disableMDevConfiguration"
	gatePersistentReservation = "persistentReservation"
	gateSecondaryDNS          = "deployKubeSecondaryDNS"
	// These two later became fields, which win over them.
	gateConsoleProxy = "deployVmConsoleProxy"
	gateBootImages   = "enableCommonBootImageImport"
)

// knownGates gives each gate's default, and the gates of KubeVirt that it sets when on and when off.
var knownGates = map[string]struct {
	byDefault bool
	on, off   []string
}{
	"decentralizedLiveMigration": {byDefault: true, on: []string{"DecentralizedLiveMigration"}},
	"template":                   {byDefault: true, on: []string{"Template"}},
	gateHotplug:                  {byDefault: true, on: []string{"DeclarativeHotplugVolumes"}, off: []string{"HotplugVolumes"}},
	"downwardMetrics":            {on: []string{"DownwardMetrics"}},
	"objectGraph":                {on: []string{"ObjectGraph"}},
	"containerPathVolumes":       {on: []string{"ContainerPathVolumes"}},
	"incrementalBackup":          {on: []string{"IncrementalBackup", "UtilityVolumes"}},
	gateAlignCPUs:                {on: []string{"AlignCPUs"}},
	gateDisableMDev:              {},
	gatePersistentReservation:    {},
	gateSecondaryDNS:             {},
	gateConsoleProxy:             {},
	gateBootImages:               {byDefault: true},
}

// betaGates are on in KubeVirt 1.9 unless they are listed as disabled.
var betaGates = strings.Fields(`DeclarativeHotplugVolumes ExternalNetResourceInjection GPUsWithDRA HostDevicesWithDRA
	ImageVolume KubevirtSeccompProfile LibvirtHooksServerAndClient NodeRestriction OptOutRoleAggregation PasstBinding
	PodSecondaryInterfaceNamingUpgrade RebootPolicy Snapshot Template VmiMemoryOverheadReport WorkloadEncryptionSEV`)

const gatesPath = "spec.featureGates"

func (f *folder) foldGates() {
	f.gates = gates{}
	spelling := map[string]string{}
	for name, gate := range knownGates {
		f.gates[name], spelling[strings.ToLower(name)] = gate.byDefault, name
	}
	seen := gates{}
	for _, gate := range f.givenGates() {
		on := gate.State != "Disabled"
		f.checkChoice(gatesPath+"."+gate.Name+".state", gate.State, "Enabled", "Disabled")
		name, known := spelling[strings.ToLower(gate.Name)]
		switch earlier, repeated := seen[name]; {
		case gate.Name == "":
			f.refuse(gatesPath, "an entry has no name")
		case repeated && earlier != on:
			f.refuse(gatesPath, "%s is both on and off", name)
		case known:
			f.gates[name], seen[name] = on, on
		case on:
			f.Ignored = append(f.Ignored, gatesPath+"."+gate.Name)
		}
	}
}

type givenGate struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

func (f *folder) givenGates() (list []givenGate) {
	if f.spec.FeatureGates == nil {
		return nil
	}
	var err error
	if raw := f.spec.FeatureGates.Raw; bytes.HasPrefix(raw, []byte("[")) {
		err = decodeStrictly(raw, &list)
	} else {
		var states map[string]*bool
		err = decodeStrictly(raw, &states)
		for _, name := range slices.Sorted(maps.Keys(states)) {
			if on := states[name]; on != nil && *on {
				list = append(list, givenGate{Name: name})
			} else if on != nil {
				list = append(list, givenGate{Name: name, State: "Disabled"})
			}
		}
	}
	if err != nil {
		f.refuse(gatesPath, "it must be a list of {name, state} or a map of true and false (%v)", err)
		return nil
	}
	return list
}

func (g gates) forKubeVirt(emulation bool) (enabled, disabled []string) {
	enabled = []string{"CPUManager", "HostDevices", "KubevirtSeccompProfile", "Snapshot"}
	if !emulation {
		enabled = append(enabled, "HypervStrictCheck")
	}
	for name, gate := range knownGates {
		if g[name] {
			enabled = append(enabled, gate.on...)
		} else {
			enabled = append(enabled, gate.off...)
		}
	}
	slices.Sort(enabled)
	return enabled, slices.DeleteFunc(slices.Clone(betaGates), func(name string) bool { return slices.Contains(enabled, name) })
}
