package operand

import hcov1 "github.com/rackwake/rackwake/api/hco/v1"

func (r renderer) cdi() paths {
	return paths{
		"uninstallStrategy":               r.uninstallStrategy,
		"infra":                           r.infra,
		"workload":                        r.workload,
		"certConfig":                      r.certs,
		"config.featureGates":             []string{"HonorWaitForFirstConsumer", "DataVolumeClaimAdoption"},
		"config.logVerbosity":             r.verbosity.CDI,
		"config.scratchSpaceStorageClass": r.storage.ScratchSpaceStorageClass,
		"config.filesystemOverhead":       r.storage.FilesystemOverhead,
		"config.insecureRegistries":       valueOf(r.storage.StorageImport).InsecureRegistries,
		"config.podResourceRequirements":  r.storageResources,
		"config.tlsSecurityProfile":       r.security.profile,
	}
}

func (r renderer) networkAddons() paths {
	return paths{
		"multus":                 present,
		"linuxBridge":            present,
		"ovs":                    when(r.ovs, present),
		"kubeMacPool":            valueOf(r.network.KubeMacPoolConfiguration),
		"kubevirtIpamController": paths{"defaultNetworkNADNamespace": when(r.cluster.OpenShift, "openshift-ovn-kubernetes")},
		"kubeSecondaryDNS": when(r.gates[gateSecondaryDNS],
			paths{"domain": r.cluster.BaseDomain, "nameServerIP": r.network.KubeSecondaryDNSNameServerIP}),
		"placementConfiguration.infra":     r.infra,
		"placementConfiguration.workloads": r.workload,
		"selfSignConfiguration": paths{
			"caRotateInterval": r.certs.CA.Duration, "caOverlapInterval": r.certs.CA.RenewBefore,
			"certRotateInterval": r.certs.Server.Duration, "certOverlapInterval": r.certs.Server.RenewBefore,
		},
		"tlsSecurityProfile": r.security.profile,
	}
}

func (r renderer) ssp() paths {
	var templates []hcov1.ImportTemplate
	for _, entry := range r.imports() {
		templates = append(templates, entry.ImportTemplate)
	}
	return paths{
		"templateValidator.replicas":              2,
		"templateValidator.placement":             r.infra,
		"commonTemplates.namespace":               r.sources.CommonTemplatesNamespace,
		"commonTemplates.dataImportCronTemplates": templates,
		"tokenGenerationService.enabled":          r.consoleProxy,
		"tlsSecurityProfile":                      r.security.profile,
	}
}
