package operand

import (
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
)

func patched(text string) string {
	return "metadata: {annotations: {kubevirt.kubevirt.io/jsonpatch: " + string(encode(text)) + "}}"
}

func TestBadInputNamesItsField(t *testing.T) {
	const badPatch = "invalid jsonPatch in the kubevirt.kubevirt.io/jsonpatch annotation: "
	for manifest, want := range map[string]string{
		"spec: {liveMigrationConfig: {bandwidthPerMigration: fast}}":                          "spec.liveMigrationConfig.bandwidthPerMigration: ",
		"spec: {virtualization: {liveMigrationConfig: {bandwidthPerMigration: -1}}}":          "spec.virtualization.liveMigrationConfig.bandwidthPerMigration: ",
		"spec: {liveUpdateConfiguration: {maxGuest: '1e999999999'}}":                          "spec.liveUpdateConfiguration.maxGuest: ",
		"spec: {resourceRequirements: {storageWorkloads: {limits: {memory: 1GB}}}}":           "spec.resourceRequirements.storageWorkloads.limits.memory: ",
		"spec: {networkBinding: {a: {computeResourceOverhead: {requests: {cpu: ''}}}}}":       "spec.networkBinding.a.computeResourceOverhead.requests.cpu: ",
		"spec: {workloadUpdateStrategy: {batchEvictionInterval: soon}}":                       "spec.workloadUpdateStrategy.batchEvictionInterval: ",
		"spec: {workloadUpdateStrategy: {workloadUpdateMethods: [Reboot]}}":                   "spec.workloadUpdateStrategy.workloadUpdateMethods: ",
		"spec: {liveMigrationConfig: {progressTimeout: 99999999999}}":                         "spec.liveMigrationConfig.progressTimeout: ",
		"spec: {resourceRequirements: {vmiCPUAllocationRatio: 0}}":                            "spec.resourceRequirements.vmiCPUAllocationRatio: ",
		"spec: {evictionStrategy: Always}":                                                    "spec.evictionStrategy: ",
		"spec: {certConfig: {ca: {duration: 2d}}}":                                            "spec.certConfig.ca.duration: ",
		"spec: {certConfig: {server: {duration: 9m}}}":                                        "spec.certConfig.server.duration: 9m0s is below",
		"spec: {security: {certConfig: {server: {renewBefore: 25h}}}}":                        "spec.security.certConfig.server.renewBefore: ",
		"spec: {certConfig: {server: {duration: 49h}}}":                                       "spec.certConfig.ca.duration: ",
		"spec: {tlsSecurityProfile: {type: modern}}":                                          "spec.tlsSecurityProfile.type: ",
		"spec: {tlsSecurityProfile: {type: Custom}}":                                          "spec.tlsSecurityProfile.custom: ",
		"spec: {tlsSecurityProfile: {custom: {}}}":                                            "spec.tlsSecurityProfile.custom.minTLSVersion: ",
		"spec: {tlsSecurityProfile: {custom: {minTLSVersion: VersionTLS13, ciphers: [a]}}}":   "TLS 1.3 has no choice",
		"spec: {tlsSecurityProfile: {custom: {minTLSVersion: VersionTLS12, ciphers: [RC4]}}}": `ciphers: "RC4" is not a known cipher`,
		"spec: {tlsSecurityProfile: {custom: {minTLSVersion: VersionTLS12}}}":                 "ciphers: HTTP/2 needs",
		"spec: {kubeMacPoolConfiguration: {rangeStart: '02:00:00:00:00:00'}}":                 "spec.kubeMacPoolConfiguration: ",
		"spec: {kubeSecondaryDNSNameServerIP: '2001:db8::1'}":                                 "spec.kubeSecondaryDNSNameServerIP: ",
		"spec: {filesystemOverhead: {global: 5%}}":                                            "spec.filesystemOverhead.global: ",
		"spec: {tuningPolicy: annotation}":                                                    "hco.kubevirt.io/tuningPolicy",
		"spec: {infra: {nodePlacement: {affinity: {nodeAfinity: {}}}}}":                       `spec.infra.nodePlacement.affinity: unknown field "nodeAfinity"`,
		"spec: {ksmConfiguration: {nodeLabelSelector: {matchLabels: {a: 'b c'}}}}":            "spec.ksmConfiguration.nodeLabelSelector.matchLabels",
		"spec: {featureGates: [alignCPUs]}":                                                   "spec.featureGates: ",
		"spec: {featureGates: {alignCPUs: 'true'}}":                                           "spec.featureGates: ",
		"spec: {featureGates: [{name: template, state: 'off'}]}":                              "spec.featureGates.template.state: ",
		"spec: {featureGates: [{name: template}, {name: Template, state: Disabled}]}":         "both on and off",
		"spec: {dataImportCronTemplates: [{metadata: {name: a}}]}":                            "spec.dataImportCronTemplates[0].spec: ",
		"spec: {commonTemplatesNamespace: A/B}":                                               "spec.commonTemplatesNamespace: ",
		"spec: {LocalStorageClassName: a b}":                                                  "spec.LocalStorageClassName: ",
		"metadata: {name: " + strings.Repeat("n", 64) + "}":                                   "metadata.name: ",
		"metadata: {annotations: {rackwake.dev/cluster: other/edge}}":                         "rackwake.dev/cluster: ",

		patched(`{`): badPatch,
		patched(`[{"op": "add", "path": "/metadata/name", "value": "x"}]`):     badPatch + "operation 1",
		patched(`[{"op": "move", "from": "/kind", "path": "/spec/imageTag"}]`): badPatch + "operation 1",
		patched(`[{"op": "dance", "path": "/spec/a"}]`):                        badPatch,
		patched(`[null]`): badPatch,
		patched(`[{"op": "remove", "path": "/spec/absent"}]`): badPatch,
		patched("[" + strings.Repeat(`{"op": "copy", "from": "/spec/configuration", "path": "/spec/configuration/a"},
			{"op": "copy", "from": "/spec/configuration", "path": "/spec/configuration/b"},`, 40) + `{"op": "remove", "path": "/spec/productName"}]`): badPatch,
	} {
		model, err := Fold(parse(t, manifest))
		if err == nil {
			_, err = Render(model, large.Cluster(model), Settings{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s\ngave %v, want an error that says %q", manifest, err, want)
		}
	}
}

func TestPatchFromAWindowsFile(t *testing.T) {
	manifest := patched("\ufeff[\r\n" + `{"op": "add", "path": "/spec/configuration/cpuModel", "value": "<EPYC>"}` + "\r\n]\r\n")
	expect(t, render(t, manifest, large, nil), "kubevirt-hco: {spec.configuration.cpuModel: <EPYC>, spec.configuration.migrations.progressTimeout: 150}")
	if !Tainted(parse(t, manifest)) || Tainted(parse(t, patched("[]"))) {
		t.Error("only a patch with an operation should taint")
	}
}

func TestAPatchMayAddToASectionThatIsEmpty(t *testing.T) {
	manifest := `metadata: {annotations: {
  kubevirt.kubevirt.io/jsonpatch: '[{"op": "add", "path": "/spec/customizeComponents/patches", "value": [{"resourceName": "virt-api"}]}]',
  containerizeddataimporter.kubevirt.io/jsonpatch: '[{"op": "add", "path": "/spec/workload/nodeSelector", "value": {"disks": "fast"}}]'}}`
	expect(t, render(t, manifest, large, nil), `{kubevirt-hco: {spec.customizeComponents.patches: [{resourceName: virt-api}]},
  cdi-hco: {spec.workload.nodeSelector.disks: fast, spec.customizeComponents: null}}`)
}

func TestFieldsWithNoEffectAreNamed(t *testing.T) {
	model, err := Fold(parse(t, `
spec:
  featureGates: {nonRoot: true, withHostPassthroughCPU: false}
  enableApplicationAwareQuota: false
  localStorageClassName: local
  tuningPolicy: highBurst
  networkBinding: {l2bridge: {}}
  deployment: {deployNetworkResourcesInjector: true}
  virtualization: {hypervisors: [{name: kvm}]}
`))
	must.Succeed(t, err)
	want := []string{
		"spec.deployment.deployNetworkResourcesInjector", "spec.featureGates.nonRoot", "spec.localStorageClassName",
		"spec.networkBinding.l2bridge", "spec.tuningPolicy", "spec.virtualization.hypervisors",
	}
	if !slices.Equal(model.Ignored, want) {
		t.Errorf("got %q", model.Ignored)
	}
}
