package operand

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

func (f *folder) foldLegacy() {
	f.bareMetal, f.localStorageClass = f.spec.BareMetalPlatform, f.spec.LocalStorageClassName
	if class := f.localStorageClass; class != "" && len(validation.IsDNS1123Subdomain(class+".volumemode")) > 0 {
		f.refuse("spec.LocalStorageClassName", "%.80q cannot be the name of a storage class", class)
	}
	for _, name := range slices.Sorted(maps.Keys(plain(f.spec).(map[string]any))) {
		if name != "BareMetalPlatform" && name != "LocalStorageClassName" {
			f.modernFields = append(f.modernFields, "spec."+name)
		}
	}
}

func (r renderer) oldKubeVirtConfig() paths {
	if !r.cluster.old(KubeVirt) {
		return nil
	}
	return paths{"data": map[string]string{
		"feature-gates": "DataVolumes,SRIOV,LiveMigration,CPUManager,CPUNodeDiscovery,Sidecar",
		"migrations":    `{"nodeDrainTaintKey" : "node.kubernetes.io/unschedulable"}`,
	}}
}

func (r renderer) storageDefaults() paths {
	if !r.cluster.old(KubeVirt) && r.bareMetal == nil && r.localStorageClass == "" {
		return nil
	}
	mode, class := "Filesystem", cmp.Or(r.localStorageClass, "local-sc")
	if valueOf(r.bareMetal) {
		mode = "Block"
	}
	return paths{"data": map[string]string{
		"accessMode": "ReadWriteMany", "volumeMode": mode, class + ".accessMode": "ReadWriteOnce", class + ".volumeMode": "Filesystem",
	}}
}

func (r renderer) oldNetworkAddons() paths {
	return paths{"multus": present, "linuxBridge": present, "kubeMacPool": present, "ovs": present, "nmstate": present}
}

func (r renderer) nodeLabeller() paths { return paths{"useKVM": !r.settings.Emulation} }

func (r renderer) vmwareImport() paths {
	switch conversion, vmware := r.settings.ConversionImage, r.settings.VMwareImage; {
	case conversion == "" && vmware == "":
	case conversion == "":
		r.plan.Failures = append(r.plan.Failures, errors.New("ims-conversion-container not specified; set CONVERSION_CONTAINER for the hub"))
	case vmware == "":
		r.plan.Failures = append(r.plan.Failures, errors.New("ims-vmware-container not specified; set VMWARE_CONTAINER for the hub"))
	default:
		return paths{"data": map[string]string{
			"v2v-conversion-image": conversion, "kubevirt-vmware-image": vmware, "kubevirt-vmware-image-pull-policy": "IfNotPresent",
		}}
	}
	return nil
}
