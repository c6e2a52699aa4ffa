package operand

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

// Model is a HyperConverged of any shape, checked and with its defaults.
type Model struct {
	Identity
	// Ignored names the fields that are set and have no effect.
	Ignored []string

	gates   gates
	patches map[*Kind]jsonpatch.Patch
	// modernFields are those that the 2019 operands cannot take.
	modernFields []string
	// replaced are the flat fields that say something else than their grouped twins.
	replaced []string

	infra, workload   *hcov1.Placement
	uninstallStrategy string
	verbosity         hcov1.LogVerbosity
	consoleProxy      bool

	migration             hcov1.LiveMigration
	workloadUpdate        hcov1.WorkloadUpdate
	evictionStrategy      string
	hostDevices           *hcov1.HostDevices
	mediatedDevices       *hcov1.MediatedDevices
	obsoleteCPUs          []string
	machine               hcov1.MachineOptions
	cpu                   hcov1.CPUSettings
	memoryOvercommit      int64
	ksm                   *hcov1.KSM
	liveUpdate            *hcov1.LiveUpdate
	rateLimit             *rateLimit
	persistentReservation *bool

	storage          hcov1.StorageSettings
	storageResources *hcov1.Resources
	network          hcov1.Networking
	ovs              bool
	certs            hcov1.CertConfig
	tls              *hcov1.TLSProfile

	sources             hcov1.SourceSettings
	commonInstancetypes *hcov1.Switch
	importSchedule      string

	bareMetal         *bool
	localStorageClass string
}

// Fold reads an object into a model. Its error names every bad field, as the user spelt it.
func Fold(object *hcov1.HyperConverged) (*Model, error) {
	object = object.DeepCopy()
	f := &folder{Model: &Model{Identity: Identify(object)}, spec: &object.Spec, annotations: object.Annotations}
	f.checkIdentity()
	f.foldGates()
	f.foldDeployment()
	f.foldMigration()
	f.foldMachines()
	f.foldDevices()
	f.foldTuning()
	f.foldStorage()
	f.foldNetwork()
	f.foldCerts()
	f.foldTLS()
	f.foldSources()
	f.foldPatches()
	f.foldLegacy()
	f.noteIgnored()
	f.importSchedule = cmp.Or(object.Status.DataImportSchedule, scheduleFor(object))
	if len(f.problems) > 0 {
		slices.Sort(f.problems)
		return nil, errors.New(strings.Join(slices.Compact(f.problems), "; "))
	}
	slices.Sort(f.Ignored)
	return f.Model, nil
}

// Namespaces lists those whose existence decides an operand.
func (m *Model) Namespaces() []string {
	return slices.Compact([]string{m.sources.CommonTemplatesNamespace, openShiftNamespace})
}

// folder collects what is wrong while it fills a model.
type folder struct {
	*Model
	spec        *hcov1.Spec
	annotations map[string]string
	problems    []string
}

func (f *folder) refuse(path, format string, args ...any) {
	f.problems = append(f.problems, path+": "+fmt.Sprintf(format, args...))
}

// either returns the grouped value if that is set, else the flat one, and the path of the one that it took.
func either[T any](f *folder, groupedPath string, grouped T, flatPath string, flat T) (T, string) {
	if reflect.ValueOf(&grouped).Elem().IsZero() {
		return flat, "spec." + flatPath
	}
	if !reflect.ValueOf(&flat).Elem().IsZero() && !reflect.DeepEqual(flat, grouped) {
		f.replaced = append(f.replaced, "spec."+flatPath)
	}
	return grouped, "spec." + groupedPath
}

// twin is either, for a field with one name in both shapes.
func twin[T any](f *folder, group, name string, grouped, flat T) (T, string) {
	return either(f, group+"."+name, grouped, name, flat)
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (f *folder) noteIgnored() {
	spec, flat := f.spec, &f.spec.Flat
	set := map[string]bool{
		"observability": spec.Observability != nil,
		"deployment.deployNetworkResourcesInjector":      spec.Deployment.DeployNetworkResourcesInjector,
		"deployment.applicationAwareConfig":              spec.Deployment.ApplicationAwareConfig != nil,
		"workloadSources.enableMultiArchBootImageImport": spec.WorkloadSources.EnableMultiArchBootImageImport,
		"applicationAwareConfig":                         flat.ApplicationAwareConfig != nil,
		"enableApplicationAwareQuota":                    flat.EnableApplicationAwareQuota,
		"localStorageClassName":                          flat.LocalStorageClass != "",
		"obsoleteCPUs.minCPUModel":                       flat.ObsoleteCPUs.MinCPUModel != "",
		"tektonPipelinesNamespace":                       flat.TektonPipelinesNamespace != "",
		"tektonTasksNamespace":                           flat.TektonTasksNamespace != "",
		"vddkInitImage":                                  flat.VDDKInitImage != "",
		"version":                                        flat.Version != "",
	}
	for prefix, v := range map[string]hcov1.VirtualizationSettings{"": flat.VirtualizationSettings, "virtualization.": spec.Virtualization.VirtualizationSettings} {
		set[prefix+"changedBlockTrackingLabelSelectors"] = v.ChangedBlockTrackingLabelSelectors != nil
		set[prefix+"hypervisors"] = len(v.Hypervisors) > 0
		set[prefix+"roleAggregationStrategy"] = v.RoleAggregationStrategy != ""
	}
	for path, isSet := range set {
		if isSet {
			f.Ignored = append(f.Ignored, "spec."+path)
		}
	}
}
