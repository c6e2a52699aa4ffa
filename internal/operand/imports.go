package operand

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

const openShiftNamespace = "openshift"

// bindAtOnceAnnotation keeps an import from waiting for a consumer, which a boot image never has.
const bindAtOnceAnnotation = "cdi.kubevirt.io/storage.bind.immediate.requested"

var stockImages = []struct{ name, image, size string }{
	{"centos-stream9", "centos-stream:9", "10Gi"},
	{"centos-stream10", "centos-stream:10", "10Gi"},
	{"fedora", "fedora:latest", "5Gi"},
}

// scheduleFor spreads stacks' imports over the day, and gives the same answer if the status is lost.
func scheduleFor(object *hcov1.HyperConverged) string {
	n := crc32.ChecksumIEEE(fmt.Append(nil, object.Namespace, "/", object.Name, object.CreationTimestamp.Unix()))
	return fmt.Sprintf("%d %d/12 * * *", n%60, n/60%12)
}

func (f *folder) foldSources() {
	const group = "workloadSources"
	grouped, flat, s := f.spec.WorkloadSources, f.spec.Flat, &f.sources
	namespace, path := twin(f, group, "commonTemplatesNamespace", grouped.CommonTemplatesNamespace, flat.CommonTemplatesNamespace)
	f.checkNamespace(path, namespace)
	s.CommonTemplatesNamespace = cmp.Or(namespace, openShiftNamespace)
	s.CommonBootImageNamespace, path = twin(f, group, "commonBootImageNamespace", grouped.CommonBootImageNamespace, flat.CommonBootImageNamespace)
	f.checkNamespace(path, s.CommonBootImageNamespace)
	enabled, _ := twin(f, group, "enableCommonBootImageImport", grouped.EnableCommonBootImageImport, flat.EnableCommonBootImageImport)
	s.EnableCommonBootImageImport = cmp.Or(enabled, new(f.gates[gateBootImages]))
	s.InstancetypeConfig, path = twin(f, group, "instancetypeConfig", grouped.InstancetypeConfig, flat.InstancetypeConfig)
	f.checkChoice(path+".referencePolicy", valueOf(s.InstancetypeConfig).ReferencePolicy, "reference", "expand", "expandAll")
	f.commonInstancetypes, _ = twin(f, group, "commonInstancetypesDeployment", grouped.CommonInstancetypesDeployment, flat.CommonInstancetypesDeployment)

	s.DataImportCronTemplates, path = twin(f, group, "dataImportCronTemplates", grouped.DataImportCronTemplates, flat.DataImportCronTemplates)
	seen := map[string]bool{}
	for i, template := range s.DataImportCronTemplates {
		at, name := fmt.Sprintf("%s[%d]", path, i), template.Metadata.Name
		if seen[name] || len(validation.IsDNS1123Subdomain(name)) > 0 {
			f.refuse(at+".metadata.name", "%.80q is not a valid name, or is used twice", name)
		}
		seen[name] = true
		f.checkImport(at, template)
	}
}

func (f *folder) checkImport(path string, template hcov1.ImportTemplate) {
	f.checkNamespace(path+".metadata.namespace", template.Metadata.Namespace)
	f.checkChoice(path+".metadata.annotations."+hcov1.ImportEnableAnnotation, strings.ToLower(template.Metadata.Annotations[hcov1.ImportEnableAnnotation]), "true", "false")
	if dropped(template) {
		return
	}
	spec, _ := plain(template.Spec).(map[string]any)
	if spec == nil {
		f.refuse(path+".spec", "an enabled template needs one")
		return
	}
	for _, name := range []string{"managedDataSource", "template"} {
		if spec[name] == nil {
			f.refuse(path+".spec."+name, "it is required")
		}
	}
	for _, claim := range []string{"storage", "pvc"} {
		if size, found, _ := unstructured.NestedFieldNoCopy(spec, "template", "spec", claim, "resources", "requests", "storage"); found {
			f.checkQuantity(path+".spec.template.spec."+claim+".resources.requests.storage", hcov1.Quantity(fmt.Sprint(size)))
		}
	}
}

func dropped(template hcov1.ImportTemplate) bool {
	return strings.EqualFold(template.Metadata.Annotations[hcov1.ImportEnableAnnotation], "false")
}

// imports returns the templates in effect, by name.
func (m *Model) imports() []hcov1.ImportTemplateStatus {
	var list []hcov1.ImportTemplateStatus
	if *m.sources.EnableCommonBootImageImport {
		list = m.stockImports()
	}
	for _, template := range m.sources.DataImportCronTemplates {
		entry := hcov1.ImportTemplateStatus{ImportTemplate: template}
		if i := slices.IndexFunc(list, func(s hcov1.ImportTemplateStatus) bool { return s.Metadata.Name == template.Metadata.Name }); i >= 0 {
			entry.Status = hcov1.ImportOrigin{CommonTemplate: true, Modified: true}
			entry.Metadata.Namespace = cmp.Or(entry.Metadata.Namespace, list[i].Metadata.Namespace)
			list = slices.Delete(list, i, i+1)
		}
		if dropped(template) {
			continue
		}
		spec := plain(template.Spec).(map[string]any)
		if spec["schedule"] == nil || spec["schedule"] == "" {
			spec["schedule"] = m.importSchedule
		}
		entry.Spec = &runtime.RawExtension{Raw: encode(spec)}
		entry.Metadata.Annotations = labels.Merge(map[string]string{bindAtOnceAnnotation: "true"}, entry.Metadata.Annotations)
		list = append(list, entry)
	}
	slices.SortFunc(list, func(a, b hcov1.ImportTemplateStatus) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	return list
}

func (m *Model) stockImports() []hcov1.ImportTemplateStatus {
	list := make([]hcov1.ImportTemplateStatus, len(stockImages))
	for i, stock := range stockImages {
		list[i].Status.CommonTemplate = true
		list[i].Metadata = hcov1.ImportMetadata{
			Name: stock.name + "-image-cron", Namespace: m.sources.CommonBootImageNamespace,
			Annotations: map[string]string{
				bindAtOnceAnnotation:                 "true",
				"ssp.kubevirt.io/dict.architectures": "amd64,arm64,s390x",
			},
		}
		list[i].Spec = &runtime.RawExtension{Raw: encode(paths{
			"garbageCollect":                    "Outdated",
			"managedDataSource":                 stock.name,
			"schedule":                          m.importSchedule,
			"template.spec.source.registry.url": "docker://quay.io/containerdisks/" + stock.image,
			"template.spec.storage.resources.requests.storage": stock.size,
		}.tree())}
	}
	return list
}
