package operand

import (
	"cmp"
	"time"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/usertext"
)

const virtualization = "virtualization"

func (f *folder) foldDeployment() {
	grouped, flat := f.spec.Deployment, f.spec.Flat
	f.infra = f.placement(either(f, "deployment.nodePlacements.infra", grouped.NodePlacements.Infra, "infra.nodePlacement", flat.Infra.NodePlacement))
	f.workload = f.placement(either(f, "deployment.nodePlacements.workload", grouped.NodePlacements.Workload, "workloads.nodePlacement", flat.Workloads.NodePlacement))

	strategy, path := twin(f, "deployment", "uninstallStrategy", grouped.UninstallStrategy, flat.UninstallStrategy)
	f.checkChoice(path, strategy, hcov1.BlockUninstall, hcov1.RemoveWorkloads)
	f.uninstallStrategy = UninstallStrategy(f.spec)

	verbosity, path := twin(f, "deployment", "logVerbosityConfig", grouped.LogVerbosityConfig, flat.LogVerbosityConfig)
	f.verbosity = valueOf(verbosity)
	f.checkCount(path+".cdi", f.verbosity.CDI, 0)
	proxy, _ := twin(f, "deployment", "deployVmConsoleProxy", grouped.DeployVMConsoleProxy, flat.DeployVMConsoleProxy)
	f.consoleProxy = *cmp.Or(proxy, new(f.gates[gateConsoleProxy]))
}

// count gives a number its default, and checks it.
func (f *folder) count(path string, value *int64, fallback, least int64) *int64 {
	f.checkCount(path, value, least)
	return cmp.Or(value, &fallback)
}

func (f *folder) foldMigration() {
	grouped, flat := f.spec.Virtualization, f.spec.Flat
	given, path := twin(f, virtualization, "liveMigrationConfig", grouped.LiveMigrationConfig, flat.LiveMigrationConfig)
	m := valueOf(given)
	m.ParallelMigrationsPerCluster = f.count(path+".parallelMigrationsPerCluster", m.ParallelMigrationsPerCluster, 5, 0)
	m.ParallelOutboundMigrationsPerNode = f.count(path+".parallelOutboundMigrationsPerNode", m.ParallelOutboundMigrationsPerNode, 1, 0)
	m.CompletionTimeoutPerGiB = f.count(path+".completionTimeoutPerGiB", m.CompletionTimeoutPerGiB, 20, 0)
	m.ProgressTimeout = f.count(path+".progressTimeout", m.ProgressTimeout, 150, 0)
	for _, allow := range []**bool{&m.AllowAutoConverge, &m.AllowPostCopy, &m.AllowWorkloadDisruption} {
		*allow = new(valueOf(*allow))
	}
	f.checkQuantity(path+".bandwidthPerMigration", m.BandwidthPerMigration)
	f.migration = m

	strategy, path := twin(f, virtualization, "workloadUpdateStrategy", grouped.WorkloadUpdateStrategy, flat.WorkloadUpdateStrategy)
	update := valueOf(strategy)
	if update.WorkloadUpdateMethods == nil {
		update.WorkloadUpdateMethods = []string{"LiveMigrate"}
	}
	for _, method := range update.WorkloadUpdateMethods {
		f.checkChoice(path+".workloadUpdateMethods", method, "LiveMigrate", "Evict")
	}
	update.BatchEvictionSize = f.count(path+".batchEvictionSize", update.BatchEvictionSize, 10, 0)
	f.duration(path+".batchEvictionInterval", &update.BatchEvictionInterval, time.Minute, 0)
	f.workloadUpdate = update

	f.evictionStrategy, path = twin(f, virtualization, "evictionStrategy", grouped.EvictionStrategy, flat.EvictionStrategy)
	f.checkChoice(path, f.evictionStrategy, "None", "LiveMigrate", "LiveMigrateIfPossible", "External")
}

func (f *folder) foldMachines() {
	grouped, flat := f.spec.Virtualization, f.spec.Flat
	f.obsoleteCPUs, _ = either(f, "virtualization.obsoleteCPUModels", grouped.ObsoleteCPUModels, "obsoleteCPUs.cpuModels", flat.ObsoleteCPUs.CPUModels)
	options := grouped.VirtualMachineOptions
	options.DefaultCPUModel, _ = twin(f, virtualization+".virtualMachineOptions", "defaultCPUModel", options.DefaultCPUModel, flat.DefaultCPUModel)
	options.DefaultRuntimeClass, _ = twin(f, virtualization+".virtualMachineOptions", "defaultRuntimeClass", options.DefaultRuntimeClass, flat.DefaultRuntimeClass)
	options.DisableFreePageReporting, _ = twin(f, virtualization, "virtualMachineOptions.disableFreePageReporting", options.DisableFreePageReporting, flat.VirtualMachineOptions.DisableFreePageReporting)
	options.DisableSerialConsoleLog, _ = twin(f, virtualization, "virtualMachineOptions.disableSerialConsoleLog", options.DisableSerialConsoleLog, flat.VirtualMachineOptions.DisableSerialConsoleLog)
	f.machine = options

	ratio, path := either(f, "virtualization.vmiCPUAllocationRatio", grouped.VMICPUAllocationRatio,
		"resourceRequirements.vmiCPUAllocationRatio", flat.ResourceRequirements.VMICPUAllocationRatio)
	f.cpu.VMICPUAllocationRatio = f.count(path, ratio, 10, 1)
	f.cpu.AutoCPULimitNamespaceLabelSelector, path = either(f, "virtualization.autoCPULimitNamespaceLabelSelector", grouped.AutoCPULimitNamespaceLabelSelector,
		"resourceRequirements.autoCPULimitNamespaceLabelSelector", flat.ResourceRequirements.AutoCPULimitNamespaceLabelSelector)
	f.checkSelector(path, f.cpu.AutoCPULimitNamespaceLabelSelector)

	density, path := twin(f, virtualization, "higherWorkloadDensity", grouped.HigherWorkloadDensity, flat.HigherWorkloadDensity)
	f.memoryOvercommit = *f.count(path+".memoryOvercommitPercentage", valueOf(density).MemoryOvercommitPercentage, 100, 10)

	f.ksm, path = twin(f, virtualization, "ksmConfiguration", grouped.KSMConfiguration, flat.KSMConfiguration)
	f.checkSelector(path+".nodeLabelSelector", valueOf(f.ksm).NodeLabelSelector)

	f.liveUpdate, path = twin(f, virtualization, "liveUpdateConfiguration", grouped.LiveUpdateConfiguration, flat.LiveUpdateConfiguration)
	f.checkQuantity(path+".maxGuest", valueOf(f.liveUpdate).MaxGuest)
	f.checkCount(path+".maxCpuSockets", valueOf(f.liveUpdate).MaxCPUSockets, 0)
	f.checkCount(path+".maxHotplugRatio", valueOf(f.liveUpdate).MaxHotplugRatio, 0)
}

func (f *folder) foldDevices() {
	grouped, flat := f.spec.Virtualization, f.spec.Flat
	f.hostDevices, _ = twin(f, virtualization, "permittedHostDevices", grouped.PermittedHostDevices, flat.PermittedHostDevices)
	f.mediatedDevices, _ = twin(f, virtualization, "mediatedDevicesConfiguration", grouped.MediatedDevicesConfiguration, flat.MediatedDevicesConfiguration)
	if f.gates[gateDisableMDev] {
		f.mediatedDevices = cmp.Or(f.mediatedDevices, &hcov1.MediatedDevices{})
		f.mediatedDevices.Enabled = cmp.Or(f.mediatedDevices.Enabled, new(false))
	}
	if f.mediatedDevices != nil {
		respell(&f.mediatedDevices.MediatedTypes)
		for i := range f.mediatedDevices.NodeMediatedDeviceTypes {
			respell(&f.mediatedDevices.NodeMediatedDeviceTypes[i].MediatedTypes)
		}
	}
}

func respell(types *hcov1.MediatedTypes) {
	if len(types.MediatedDeviceTypes) == 0 {
		types.MediatedDeviceTypes = types.MediatedDevicesTypes
	}
	types.MediatedDevicesTypes = nil
}

type rateLimit struct {
	QPS   float64 `json:"qps"`
	Burst int32   `json:"burst"`
}

func (f *folder) foldTuning() {
	policy, path := twin(f, virtualization, "tuningPolicy", f.spec.Virtualization.TuningPolicy, f.spec.TuningPolicy)
	f.checkChoice(path, policy, "annotation", "highBurst")
	switch policy {
	case "highBurst":
		f.Ignored = append(f.Ignored, path)
	case "annotation":
		f.rateLimit = &rateLimit{}
		err := decodeStrictly(usertext.Clean([]byte(f.annotations[hcov1.TuningAnnotation])), f.rateLimit)
		if err != nil || f.rateLimit.QPS <= 0 || f.rateLimit.Burst <= 0 {
			f.refuse(path, `it needs the annotation %s to hold JSON such as {"qps": 100, "burst": 200}, with both above 0`, hcov1.TuningAnnotation)
		}
	}
}
