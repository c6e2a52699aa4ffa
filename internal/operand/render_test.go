package operand

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

func TestEmptySpec(t *testing.T) {
	plan := render(t, "{}", large, nil)
	const want = `scheduling.k8s.io/v1 PriorityClass kubevirt-cluster-critical
kubevirt.io/v1 KubeVirt virt/kubevirt-hco
cdi.kubevirt.io/v1beta1 CDI cdi-hco
networkaddonsoperator.network.kubevirt.io/v1 NetworkAddonsConfig cluster
ssp.kubevirt.io/v1beta3 SSP virt/ssp-hco`
	if got := names(plan); got != want || len(plan.Warnings)+len(plan.Skipped) > 0 {
		t.Fatalf("got\n%s\nwith %q and %q", got, plan.Warnings, plan.Skipped)
	}
	expect(t, plan, `
kubevirt-cluster-critical: {value: 1000000000, globalDefault: null}
kubevirt-hco:
  metadata.labels:
    app: hco
    app.kubernetes.io/managed-by: hco-operator
    app.kubernetes.io/part-of: hyperconverged-cluster
    app.kubernetes.io/version: 1.0.0
    app.kubernetes.io/component: compute
  spec.productName: hyperconverged-cluster
  spec.productComponent: compute
  spec.serviceMonitorNamespace: virt
  spec.infra: null
  spec.workloads: null
  spec.uninstallStrategy: BlockUninstallIfWorkloadsExist
  spec.workloadUpdateStrategy: {workloadUpdateMethods: [LiveMigrate], batchEvictionSize: 10, batchEvictionInterval: 1m0s}
  spec.certificateRotateStrategy.selfSigned: {ca: {duration: 48h0m0s, renewBefore: 24h0m0s}, server: {duration: 24h0m0s, renewBefore: 12h0m0s}}
  spec.configuration.network: {defaultNetworkInterface: masquerade, binding: {l2bridge: {domainAttachmentType: managedTap, migration: {}}}}
  spec.configuration.vmRolloutStrategy: LiveUpdate
  spec.configuration.evictionStrategy: LiveMigrate
  spec.configuration.seccompConfiguration.virtualMachineInstanceProfile.customProfile.localhostProfile: kubevirt/kubevirt.json
  spec.configuration.obsoleteCPUModels.Opteron_G2-v1: true
  spec.configuration.virtualMachineOptions: null
  spec.configuration.architectureConfiguration: null
  spec.configuration.permittedHostDevices: null
  spec.configuration.apiConfiguration: null
  spec.configuration.migrations:
    {parallelMigrationsPerCluster: 5, parallelOutboundMigrationsPerNode: 1, completionTimeoutPerGiB: 20, progressTimeout: 150,
     allowAutoConverge: false, allowPostCopy: false, allowWorkloadDisruption: false}
  spec.configuration.developerConfiguration:
    diskVerification: {memoryLimit: 2G}
    cpuAllocationRatio: 10
    memoryOvercommit: 100
    featureGates: [CPUManager, DecentralizedLiveMigration, DeclarativeHotplugVolumes, HostDevices, HypervStrictCheck, KubevirtSeccompProfile, Snapshot, Template]
    disabledFeatureGates: [ExternalNetResourceInjection, GPUsWithDRA, HostDevicesWithDRA, ImageVolume, LibvirtHooksServerAndClient, NodeRestriction,
      OptOutRoleAggregation, PasstBinding, PodSecondaryInterfaceNamingUpgrade, RebootPolicy, VmiMemoryOverheadReport, WorkloadEncryptionSEV]
  spec.configuration.tlsConfiguration:
    minTLSVersion: VersionTLS12
    ciphers: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
      TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256]
cdi-hco:
  spec.config: {featureGates: [HonorWaitForFirstConsumer, DataVolumeClaimAdoption], tlsSecurityProfile: {type: Intermediate, intermediate: {}}}
cluster:
  spec:
    multus: {}
    linuxBridge: {}
    kubeMacPool: {}
    kubevirtIpamController: {}
    tlsSecurityProfile: {type: Intermediate, intermediate: {}}
    selfSignConfiguration: {caRotateInterval: 48h0m0s, caOverlapInterval: 24h0m0s, certRotateInterval: 24h0m0s, certOverlapInterval: 12h0m0s}
ssp-hco: {spec.templateValidator: {replicas: 2}, spec.commonTemplates.namespace: openshift, spec.tokenGenerationService.enabled: false}
`)
	if _, found := plan.Operands[2].Object.GetAnnotations()["cdi.kubevirt.io/configAuthority"]; !found {
		t.Error("CDI is not marked as the authority for its configuration")
	}
}

func TestEveryFieldLands(t *testing.T) {
	domain := func(c *Cluster) { c.BaseDomain = "example.com" }
	plan := render(t, file(t, "testdata/grouped.yaml"), large, nil, domain)
	if flat := render(t, file(t, "testdata/flat.yaml"), large, nil, domain); !reflect.DeepEqual(plan, flat) {
		t.Errorf("the shapes differ:\n%s\n%s", encode(plan), encode(flat))
	}
	expect(t, plan, `
kubevirt-full:
  spec.infra.nodePlacement: &infra {nodeSelector: {example.com/role: infra}, tolerations: [{key: infra, operator: Exists}]}
  spec.workloads.nodePlacement: &workload
    {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kvm, operator: Exists}]}]}}}}
  spec.uninstallStrategy: RemoveWorkloads
  spec.workloadUpdateStrategy: {workloadUpdateMethods: [], batchEvictionSize: 10, batchEvictionInterval: 1m30s}
  spec.certificateRotateStrategy.selfSigned: &certs {ca: {duration: 96h0m0s, renewBefore: 24h0m0s}, server: {duration: 24h0m0s, renewBefore: 6h0m0s}}
  spec.configuration.developerConfiguration.logVerbosity: {virtAPI: 4, nodeVerbosity: {node-1.example.com: 6}}
  spec.configuration.developerConfiguration.cpuAllocationRatio: 4
  spec.configuration.developerConfiguration.memoryOvercommit: 150
  spec.configuration.developerConfiguration.featureGates: [AlignCPUs, CPUManager, ContainerPathVolumes, DecentralizedLiveMigration, DownwardMetrics,
    HostDevices, HotplugVolumes, HypervStrictCheck, IncrementalBackup, KubevirtSeccompProfile, ObjectGraph, Snapshot, UtilityVolumes]
  spec.configuration.migrations:
    {parallelMigrationsPerCluster: 7, parallelOutboundMigrationsPerNode: 1, completionTimeoutPerGiB: 20, progressTimeout: 150,
     allowAutoConverge: false, allowPostCopy: true, allowWorkloadDisruption: false, bandwidthPerMigration: 64Mi, network: fast}
  spec.configuration.evictionStrategy: External
  spec.configuration.permittedHostDevices:
    pciHostDevices: [{pciVendorSelector: "10DE:1DB6", resourceName: example.com/gpu, externalResourceProvider: true}]
    mediatedDevices: [{mdevNameSelector: GRID T4-1Q, resourceName: example.com/vgpu}]
    usb: [{resourceName: example.com/key, selectors: [{vendor: "1050", product: "0407"}]}]
  spec.configuration.mediatedDevicesConfiguration:
    {enabled: false, mediatedDeviceTypes: [nvidia-222], nodeMediatedDeviceTypes: [{nodeSelector: {gpu: t4}, mediatedDeviceTypes: [nvidia-228]}]}
  spec.configuration.obsoleteCPUModels.Penryn: true
  spec.configuration.obsoleteCPUModels.486: true
  spec.configuration.cpuModel: EPYC
  spec.configuration.defaultRuntimeClass: fast
  spec.configuration.virtualMachineOptions: {disableFreePageReporting: {}}
  spec.configuration.autoCPULimitNamespaceLabelSelector: {matchLabels: {limits: auto}}
  spec.configuration.ksmConfiguration: {nodeLabelSelector: {}}
  spec.configuration.liveUpdateConfiguration: {maxGuest: "68719476736", maxCpuSockets: 8}
  spec.configuration.apiConfiguration: &limit {restClient: {rateLimiter: {tokenBucketRateLimiter: {qps: 100, burst: 200}}}}
  spec.configuration.webhookConfiguration: *limit
  spec.configuration.controllerConfiguration: *limit
  spec.configuration.handlerConfiguration: *limit
  spec.configuration.vmStateStorageClass: state
  spec.configuration.persistentReservationConfiguration: {enabled: true}
  spec.configuration.network.binding:
    l2bridge: {domainAttachmentType: managedTap, migration: {}}
    passt: {sidecarImage: example.com/passt, migration: {method: link-refresh}, computeResourceOverhead: {requests: {memory: 250Mi}}}
  spec.configuration.tlsConfiguration: {minTLSVersion: VersionTLS13}
  spec.configuration.instancetype: {referencePolicy: expand}
  spec.configuration.commonInstancetypesDeployment: {enabled: false}
cdi-full:
  spec:
    uninstallStrategy: RemoveWorkloads
    infra: *infra
    workload: *workload
    certConfig: *certs
    config:
      featureGates: [HonorWaitForFirstConsumer, DataVolumeClaimAdoption]
      logVerbosity: 3
      scratchSpaceStorageClass: scratch
      filesystemOverhead: {global: "0.1", storageClass: {nfs: "0"}}
      insecureRegistries: ["registry.example.com:5000"]
      podResourceRequirements: {limits: {cpu: "2", memory: 1Gi}}
      tlsSecurityProfile: &tls {type: Custom, custom: {minTLSVersion: VersionTLS13, ciphers: []}}
cluster:
  spec.ovs: {}
  spec.placementConfiguration: {infra: *infra, workloads: *workload}
  spec.kubeMacPool: {rangeStart: "02:00:00:00:00:00", rangeEnd: "02:00:00:00:FF:FF"}
  spec.kubeSecondaryDNS: {domain: example.com, nameServerIP: 192.0.2.53}
  spec.selfSignConfiguration: {caRotateInterval: 96h0m0s, caOverlapInterval: 24h0m0s, certRotateInterval: 24h0m0s, certOverlapInterval: 6h0m0s}
  spec.tlsSecurityProfile: *tls
ssp-full:
  spec.templateValidator.placement: *infra
  spec.tokenGenerationService.enabled: true
  spec.commonTemplates.namespace: default
  spec.tlsSecurityProfile: *tls
`)
	if _, found := plan.Operands[1].Object.GetAnnotations()[evenParityAnnotation]; !found {
		t.Error("alignCPUs did not annotate KubeVirt")
	}
	var imports []string
	for _, entry := range plan.Imports {
		if entry.Metadata.Annotations[bindAtOnceAnnotation] != "true" {
			t.Errorf("%s would wait for a consumer", entry.Metadata.Name)
		}
		imports = append(imports, fmt.Sprint(entry.Metadata.Namespace, "/", entry.Metadata.Name, entry.Status, plain(entry.Spec).(map[string]any)["schedule"]))
	}
	want := []string{"images/centos-stream10-image-cron{true false}7 3/12 * * *", "/debian{false false}0 3 * * *", "images/fedora-image-cron{true true}7 3/12 * * *"}
	if !slices.Equal(imports, want) {
		t.Errorf("the imports are %q", imports)
	}
}

func TestGroupedFieldWins(t *testing.T) {
	expect(t, render(t, `
spec:
  featureGates: {persistentReservation: true, disableMDevConfiguration: true, enableCommonBootImageImport: true}
  deployVmConsoleProxy: true
  defaultCPUModel: flat
  defaultRuntimeClass: flat
  deployment: {deployVmConsoleProxy: false}
  storage: {persistentReservationConfiguration: {enabled: false}}
  virtualization: {virtualMachineOptions: {defaultCPUModel: grouped}, mediatedDevicesConfiguration: {enabled: true}}
  workloadSources: {enableCommonBootImageImport: false}
`, large, nil), `
kubevirt-hco:
  spec.configuration.cpuModel: grouped
  spec.configuration.defaultRuntimeClass: flat
  spec.configuration.persistentReservationConfiguration.enabled: false
  spec.configuration.mediatedDevicesConfiguration.enabled: true
ssp-hco: {spec.tokenGenerationService.enabled: false, spec.commonTemplates.dataImportCronTemplates: null}
`)
}

func TestAFlatFieldThatIsReplacedIsNamed(t *testing.T) {
	plan := render(t, `
spec:
  liveMigrationConfig: {network: migration}
  scratchSpaceStorageClass: same
  storage: {scratchSpaceStorageClass: same}
  virtualization: {liveMigrationConfig: {allowPostCopy: true}}
`, large, nil)
	if len(plan.Warnings) != 1 || !strings.HasSuffix(plan.Warnings[0], "replace them whole: spec.liveMigrationConfig") {
		t.Errorf("the warnings are %q", plan.Warnings)
	}
}

func TestClusterShapeDecidesReplicasAndEviction(t *testing.T) {
	for _, c := range []struct {
		assumed    Assumption
		spec, want string
	}{
		{Assumption{ControlPlanes: 1, Workers: 1}, "{}", "{spec.infra: {replicas: 1}, spec.configuration.evictionStrategy: None}"},
		{Assumption{ControlPlanes: 1, Workers: 2}, "{}", "{spec.infra: {replicas: 1}, spec.configuration.evictionStrategy: LiveMigrate}"},
		{Assumption{Workers: 1}, "{infra: {nodePlacement: {}}}", "{spec.infra: {nodePlacement: {}, replicas: 1}}"},
		{Assumption{Workers: 2}, "{}", "{spec.infra: {nodePlacement: {}}}"},
		{Assumption{Workers: 2}, "{infra: {nodePlacement: {nodeSelector: {a: b}}}}", "{spec.infra: {nodePlacement: {nodeSelector: {a: b}}, replicas: 1}}"},
	} {
		expect(t, render(t, "spec: "+c.spec, c.assumed, nil), "kubevirt-hco: "+c.want)
	}
}

func TestSettingsAndOpenShiftLand(t *testing.T) {
	variables := map[string]string{
		"KVM_EMULATION": "tRuE", "HCO_KV_IO_VERSION": "4.20", "SMBIOS": "Family: KubeVirt\r\nProduct: None\r\nversion: 4.20\r\nsku: 0123\r\nmanufacturer: No",
		"MACHINETYPE": "q35", "AMD64_MACHINETYPE": "other", "ARM64_MACHINETYPE": "virt",
	}
	plan := render(t, "{}", Assumption{OpenShift: true}, variables, func(c *Cluster) { c.TLSProfile = &hcov1.TLSProfile{Type: "Old"} })
	expect(t, plan, `
kubevirt-hco:
  spec.productVersion: "4.20"
  spec.configuration.smbios: {family: KubeVirt, product: None, version: "4.20", sku: "0123", manufacturer: "No"}
  spec.configuration.developerConfiguration.useEmulation: true
  spec.configuration.developerConfiguration.featureGates:
    [CPUManager, DecentralizedLiveMigration, DeclarativeHotplugVolumes, HostDevices, KubevirtSeccompProfile, Snapshot, Template]
  spec.configuration.architectureConfiguration:
    amd64: {machineType: q35, emulatedMachines: [q35*, pc-q35*]}
    arm64: {machineType: virt, emulatedMachines: [virt*]}
  spec.configuration.tlsConfiguration.minTLSVersion: VersionTLS10
cluster: {spec.kubevirtIpamController.defaultNetworkNADNamespace: openshift-ovn-kubernetes, spec.tlsSecurityProfile: {type: Old, old: {}}}
`)
	if _, err := ReadSettings("1", func(string) string { return "[" }); err == nil || !strings.Contains(err.Error(), "SMBIOS") {
		t.Errorf("a bad SMBIOS gave %v", err)
	}
}

func TestOldGeneration(t *testing.T) {
	variables := map[string]string{"CONVERSION_CONTAINER": "v2v", "VMWARE_CONTAINER": "vmware", "KVM_EMULATION": "TRUE"}
	plan := render(t, "spec: {BareMetalPlatform: true, LocalStorageClassName: fast.local}", old, variables)
	const want = `v1 ConfigMap virt/kubevirt-config
v1 ConfigMap virt/kubevirt-storage-class-defaults
kubevirt.io/v1alpha3 KubeVirt virt/kubevirt-hco
cdi.kubevirt.io/v1alpha1 CDI cdi-hco
networkaddonsoperator.network.kubevirt.io/v1alpha1 NetworkAddonsConfig cluster
kubevirt.io/v1 KubevirtCommonTemplatesBundle openshift/common-templates-hco
kubevirt.io/v1 KubevirtNodeLabellerBundle virt/node-labeller-hco
kubevirt.io/v1 KubevirtTemplateValidator virt/template-validator-hco
kubevirt.io/v1 KubevirtMetricsAggregation virt/metrics-aggregation-hco
v1 ConfigMap virt/v2v-vmware`
	if got := names(plan); got != want || len(plan.Warnings)+len(plan.Skipped) > 0 {
		t.Fatalf("got\n%s\nwith %q and %q", got, plan.Warnings, plan.Skipped)
	}
	expect(t, plan, `
kubevirt-config:
  data: {feature-gates: "DataVolumes,SRIOV,LiveMigration,CPUManager,CPUNodeDiscovery,Sidecar", migrations: '{"nodeDrainTaintKey" : "node.kubernetes.io/unschedulable"}'}
kubevirt-storage-class-defaults:
  data: {accessMode: ReadWriteMany, volumeMode: Block, fast.local.accessMode: ReadWriteOnce, fast.local.volumeMode: Filesystem}
kubevirt-hco: {spec: {}}
cdi-hco: {spec: {}}
cluster: {spec: {multus: {}, linuxBridge: {}, kubeMacPool: {}, ovs: {}, nmstate: {}}}
node-labeller-hco: {spec: {useKVM: false}}
v2v-vmware: {data: {v2v-conversion-image: v2v, kubevirt-vmware-image: vmware, kubevirt-vmware-image-pull-policy: IfNotPresent}}
`)
	const defaults = "kubevirt-storage-class-defaults: {data: {accessMode: ReadWriteMany, volumeMode: Filesystem, local-sc.accessMode: ReadWriteOnce, local-sc.volumeMode: Filesystem}}"
	expect(t, render(t, "{}", old, nil), defaults+"\nnode-labeller-hco: {spec.useKVM: true}")
	expect(t, render(t, "spec: {BareMetalPlatform: false}", large, nil), defaults)
	if warnings := render(t, "spec: {defaultCPUModel: EPYC}", old, nil).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "spec.defaultCPUModel") {
		t.Errorf("a field that 2019 lacks gave %q", warnings)
	}
}

func TestOneVMwareImageFailsOnlyItsOperand(t *testing.T) {
	for set, want := range map[string]string{"VMWARE_CONTAINER": "ims-conversion-container not specified", "CONVERSION_CONTAINER": "ims-vmware-container not specified"} {
		plan := render(t, "{}", old, map[string]string{set: "image"})
		if len(plan.Operands) != 9 || len(plan.Failures) != 1 || !strings.HasPrefix(plan.Failures[0].Error(), want) {
			t.Errorf("with only %s: %d operands and %v", set, len(plan.Operands), plan.Failures)
		}
	}
}

func TestNodeInfo(t *testing.T) {
	cluster := Cluster{Nodes: []Node{
		{map[string]string{masterLabel: ""}, "s390x"}, {map[string]string{WorkerLabel: ""}, "s390x"}, {map[string]string{WorkerLabel: "", "a": "b"}, "arm64"},
	}}
	if got := fmt.Sprint(cluster.nodeInfo(nil)); got != "{[s390x] [arm64 s390x] s390x}" {
		t.Errorf("got %s", got)
	}
	if got := fmt.Sprint(cluster.nodeInfo(&hcov1.Placement{NodeSelector: map[string]string{"a": "b"}})); got != "{[s390x] [arm64] arm64}" {
		t.Errorf("with a selector, got %s", got)
	}
}

func TestStockImportsMatchThePublishedList(t *testing.T) {
	var published []hcov1.ImportTemplate
	must.Succeed(t, yaml.UnmarshalStrict([]byte(file(t, filepath.Join(testenv.ConformanceData(t), "platform/golden/hco/dataImportCronTemplates.yaml"))), &published))
	ours := (&Model{importSchedule: "0 */12 * * *"}).stockImports()
	if len(ours) != len(published) {
		t.Fatalf("we have %d, and %d are published", len(ours), len(published))
	}
	for i, want := range published {
		const key = "ssp.kubevirt.io/dict.architectures"
		want.Metadata.Annotations[key] = strings.Join(slices.Sorted(strings.SplitSeq(want.Metadata.Annotations[key], ",")), ",")
		if got := ours[i].ImportTemplate; !reflect.DeepEqual(plain(got), plain(want)) {
			t.Errorf("got %s, want %s", encode(got), encode(want))
		}
	}
}
