package operand

import (
	"cmp"
	"maps"
	"strings"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

const (
	builtInBinding       = "l2bridge"
	evenParityAnnotation = "alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity"
)

var obsoleteCPUModels = strings.Fields(`486 pentium pentium2 pentium3 pentiumpro coreduo n270 core2duo Conroe
	athlon phenom qemu64 qemu32 kvm64 kvm32 Opteron_G1 Opteron_G2`)

var emulatedMachines = map[string][]string{"amd64": {"q35*", "pc-q35*"}, "arm64": {"virt*"}, "s390x": {"s390-ccw-virtio*"}}

func (r renderer) kubeVirt() paths {
	// With no control plane among the nodes, KubeVirt's default placement would match none.
	hosted := len(r.cluster.controlPlanes()) == 0 && r.infra == nil
	single := len(r.cluster.controlPlanes()) < 2
	infra := any(r.infra)
	if hosted {
		single, infra = !r.cluster.HighlyAvailable(), present
	}
	return paths{
		"productName":                          partOf,
		"productComponent":                     componentCompute,
		"productVersion":                       r.settings.ProductVersion,
		"serviceMonitorNamespace":              r.Site.Namespace,
		"uninstallStrategy":                    r.uninstallStrategy,
		"workloadUpdateStrategy":               r.workloadUpdate,
		"certificateRotateStrategy.selfSigned": r.certs,
		"infra.nodePlacement":                  infra,
		"infra.replicas":                       when(single, 1),
		"workloads.nodePlacement":              r.workload,
		"configuration":                        r.kubeVirtConfiguration(),
	}
}

func (r renderer) kubeVirtConfiguration() paths {
	enabled, disabled := r.gates.forKubeVirt(r.settings.Emulation)
	eviction := "None"
	if r.cluster.HighlyAvailable() {
		eviction = "LiveMigrate"
	}
	config := paths{
		"developerConfiguration": paths{
			"featureGates":                 enabled,
			"disabledFeatureGates":         disabled,
			"diskVerification.memoryLimit": "2G",
			"useEmulation":                 when(r.settings.Emulation, true),
			"logVerbosity":                 r.verbosity.KubeVirt,
			"cpuAllocationRatio":           r.cpu.VMICPUAllocationRatio,
			"memoryOvercommit":             r.memoryOvercommit,
		},
		"network.defaultNetworkInterface": "masquerade",
		"network.binding":                 r.bindings(),
		"vmRolloutStrategy":               "LiveUpdate",
		"obsoleteCPUModels":               r.obsoleteModels(),
		"smbios":                          r.settings.SMBIOS,
		"migrations":                      r.migration,
		"evictionStrategy":                cmp.Or(r.evictionStrategy, eviction),
		"permittedHostDevices":            permitted(r.hostDevices),
		"mediatedDevicesConfiguration":    r.mediatedDevices,
		"cpuModel":                        r.machine.DefaultCPUModel,
		"defaultRuntimeClass":             r.machine.DefaultRuntimeClass,
		"virtualMachineOptions.disableFreePageReporting": when(valueOf(r.machine.DisableFreePageReporting), present),
		"virtualMachineOptions.disableSerialConsoleLog":  when(valueOf(r.machine.DisableSerialConsoleLog), present),
		"autoCPULimitNamespaceLabelSelector":             r.cpu.AutoCPULimitNamespaceLabelSelector,
		"ksmConfiguration":                               r.ksm,
		"liveUpdateConfiguration":                        r.liveUpdate,
		"vmStateStorageClass":                            r.storage.VMStateStorageClass,
		"persistentReservationConfiguration.enabled":     r.persistentReservation,
		"tlsConfiguration.minTLSVersion":                 r.security.minVersion,
		"tlsConfiguration.ciphers":                       r.security.ciphers,
		"instancetype":                                   r.sources.InstancetypeConfig,
		"commonInstancetypesDeployment":                  r.commonInstancetypes,

		"seccompConfiguration.virtualMachineInstanceProfile.customProfile.localhostProfile": "kubevirt/kubevirt.json",
	}
	for _, client := range []string{"api", "webhook", "controller", "handler"} {
		config[client+"Configuration.restClient.rateLimiter.tokenBucketRateLimiter"] = r.rateLimit
	}
	for name, machineType := range r.settings.MachineTypes {
		config["architectureConfiguration."+name] = when(machineType != "", paths{"machineType": machineType, "emulatedMachines": emulatedMachines[name]})
	}
	return config
}

func (m *Model) bindings() map[string]hcov1.NetworkBinding {
	bindings := map[string]hcov1.NetworkBinding{}
	maps.Copy(bindings, m.network.NetworkBinding)
	bindings[builtInBinding] = hcov1.NetworkBinding{DomainAttachmentType: "managedTap", Migration: &hcov1.BindingMigration{}}
	return bindings
}

func (m *Model) obsoleteModels() map[string]bool {
	models := map[string]bool{}
	for _, name := range obsoleteCPUModels {
		models[name], models[name+"-v1"] = true, true
	}
	for _, name := range m.obsoleteCPUs {
		models[name] = true
	}
	return models
}

func permitted(devices *hcov1.HostDevices) paths {
	if devices == nil {
		return nil
	}
	lists := paths{}
	add := func(list string, device hcov1.Device, entry paths) {
		if !device.Disabled {
			entry["resourceName"], entry["externalResourceProvider"] = device.ResourceName, when(device.ExternalResourceProvider, true)
			entries, _ := lists[list].([]paths)
			lists[list] = append(entries, entry)
		}
	}
	for _, device := range devices.PCIHostDevices {
		add("pciHostDevices", device.Device, paths{"pciVendorSelector": device.PCIDeviceSelector})
	}
	for _, device := range devices.MediatedDevices {
		add("mediatedDevices", device.Device, paths{"mdevNameSelector": device.MDevNameSelector})
	}
	for _, device := range devices.USBHostDevices {
		add("usb", device.Device, paths{"selectors": device.Selectors})
	}
	return lists
}
