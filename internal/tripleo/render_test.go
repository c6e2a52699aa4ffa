package tripleo

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/testenv"
)

// site returns the example's networks with virtual controllers and two bare-metal computes, as the controllers would leave them.
func site(t *testing.T, release string, controllers int, edits ...func(*overcloud.Objects)) Inputs {
	t.Helper()
	roles := fmt.Sprintf(`{apiVersion: %s, kind: OpenStackControlPlane, metadata: {name: overcloud},
  spec: {openStackRelease: "%s", virtualMachineRoles: {first: {roleName: Controller, roleCount: %d}}}}
---
{apiVersion: %[1]s, kind: OpenStackBaremetalSet, metadata: {name: compute}, spec: {roleName: Compute, count: 2, networks: [ctlplane, internal_api, storage, tenant]}}`,
		ospv1.GroupVersion, release, controllers)
	files := []overcloud.File{{Data: must.Get(os.ReadFile("../../examples/openstack/netconfig.yaml"))(t)}, {Data: []byte(roles)}}
	objects := must.Get(overcloud.ReadManifests(files, ""))(t).Objects
	for _, edit := range edits {
		edit(&objects)
	}
	return Inputs{Objects: must.Get(overcloud.Settle(objects))(t), APIServiceIP: "172.30.0.1"}
}

func renderFiles(in Inputs) (map[string]string, error) {
	files, _, err := Render(in)
	return files, err
}

// at returns the value at a path of a YAML document as compact JSON, or "" if it is absent.
func at(t *testing.T, document string, path ...string) string {
	t.Helper()
	value := json.RawMessage(must.Get(yaml.YAMLToJSONStrict([]byte(document)))(t))
	for _, key := range path {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(value, &fields)
		value = fields[key]
	}
	return string(value)
}

// hasParameters takes paths with dots.
func hasParameters(t *testing.T, in Inputs, want map[string]string) (warnings string) {
	t.Helper()
	files, list, err := Render(in)
	must.Get(files, err)(t)
	for path, value := range want {
		if got := at(t, files[ConfigFile], strings.Split("parameter_defaults."+path, ".")...); got != value {
			t.Errorf("%s is %s, want %s", path, got, value)
		}
	}
	return strings.Join(list, "\n")
}

func refuses(t *testing.T, in Inputs, waits bool, reason, cause string) {
	t.Helper()
	_, err := renderFiles(in)
	if got, ok := errors.AsType[*Error](err); !ok || got.Waiting != waits || got.Reason != reason || !strings.Contains(got.Error(), cause) {
		t.Errorf("the error is %v (%#v), and should be %s, saying %q", err, got, reason, cause)
	}
}

func TestFilesEqualUpstreams(t *testing.T) {
	dir := filepath.Join(testenv.ConformanceData(t), "platform", "golden")
	// The addresses follow from the pools. The MACs are random upstream, so they are an input.
	fixMACs := func(o *overcloud.Objects) {
		o.NetConfigs[0].Spec.Reservations = map[string]ospv1.StaticReservation{}
		for i, host := range []string{"controller-0", "compute-0", "compute-1"} {
			o.NetConfigs[0].Spec.Reservations[host] = ospv1.StaticReservation{MACReservations: map[string]string{"datacentre": fmt.Sprint("fa:16:3a:00:00:0", i+2)}}
		}
	}
	for _, release := range []string{"16.2", "17.1"} {
		files := must.Get(renderFiles(site(t, release, 1, fixMACs)))(t)
		for _, name := range []string{ConfigFile, NetworkDataFile, FencingFile} {
			if got, want := at(t, files[name]), at(t, string(must.Get(os.ReadFile(filepath.Join(dir, "rendered-"+release, name)))(t))); got != want {
				t.Errorf("%s of %s is\n%s\nand upstream's is\n%s", name, release, got, want)
			}
		}
	}
}

func TestANetThatTheNetConfigLacksIsNamed(t *testing.T) {
	in := site(t, "17.1", 1)
	in.Objects.Nets = append(in.Objects.Nets, ospv1.OpenStackNet{ObjectMeta: metav1.ObjectMeta{Name: "stray"}, Spec: ospv1.NetSpec{NameLower: "stray"}})
	refuses(t, in, false, ospv1.ReasonRenderEnvFilesError, "OpenStackNet/stray")
}

func TestARoleThatLacksAddressesIsNotRenderedSmaller(t *testing.T) {
	in := site(t, "17.1", 1)
	in.Objects.BaremetalSets[0].Spec.Count = 3
	refuses(t, in, true, ospv1.ReasonWaitingNodesProvisioned, "OpenStackBaremetalSet/compute has addresses for 2 of its 3")
}

func TestEmptyMapsStayMapsAndNamesStayText(t *testing.T) {
	hasParameters(t, site(t, "17.1", 0, func(o *overcloud.Objects) { o.BaremetalSets = nil }), map[string]string{"HostnameMap": "{}", "NodePortMap": "{}", "OVNStaticBridgeMacMappings": "{}"})
	hasParameters(t, site(t, "16.2", 0, func(o *overcloud.Objects) { o.BaremetalSets[0].Spec.Networks = []string{"ctlplane"} }), map[string]string{"ComputeIPs": "{}"})
	// YAML 1.1 reads the first as a boolean, and the second as a number in base 60.
	files := must.Get(renderFiles(site(t, "17.1", 1, func(o *overcloud.Objects) {
		spec := &o.NetConfigs[0].Spec
		spec.Networks[1].Name = "No"
		spec.Reservations = map[string]ospv1.StaticReservation{"compute-0": {MACReservations: map[string]string{"datacentre": "52:54:00:12:34:56"}}}
	})))(t)
	if !strings.Contains(files[NetworkDataFile], `name: "No"`) || !strings.Contains(files[ConfigFile], `"52:54:00:12:34:56"`) {
		t.Errorf("a value is not quoted:\n%s\n%s", files[NetworkDataFile], files[ConfigFile])
	}
}

func TestTheControlPlaneNetworkHasItsOwnNameAndFamily(t *testing.T) {
	in := site(t, "17.1", 0, func(o *overcloud.Objects) {
		network := &o.NetConfigs[0].Spec.Networks[0]
		network.NameLower = "provisioning"
		network.Subnets[0] = ospv1.Subnet{Name: "ctlplane", IPv6: ospv1.AddressBlock{CIDR: "2001:db8::/64", AllocationStart: "2001:db8::10", AllocationEnd: "2001:db8::ff"}}
	})
	hasParameters(t, in, map[string]string{
		"ControlPlaneVipData.subnets":                                  `[{"ip_version":6}]`,
		"CtlplaneNetworkAttributes.network.name":                       `"provisioning"`,
		"CtlplaneNetworkAttributes.subnets.ctlplane-subnet.ip_version": "6",
		"DeployedServerPortMap.compute-0-provisioning.fixed_ips":       `[{"ip_address":"2001:db8::11"}]`,
		"NodePortMap.compute-0.provisioning":                           `{"ip_address":"2001:db8::11","ip_address_uri":"[2001:db8::11]","ip_subnet":"2001:db8::11/64"}`,
		"VipPortMap.provisioning":                                      "",
	})
}

func TestHostsAreIndexedInStringOrderWithNoGaps(t *testing.T) {
	in := site(t, "17.1", 0, func(o *overcloud.Objects) { o.BaremetalSets[0].Spec.Count = 11 })
	hasParameters(t, in, map[string]string{"HostnameMap.compute-2": `"compute-10"`, "HostnameMap.compute-3": `"compute-2"`})
	set := &in.Objects.BaremetalSets[0]
	set.Spec.Count, set.Annotations = 10, map[string]string{ospv1.DeleteHostsAnnotation: "compute-1"}
	in.Objects = must.Get(overcloud.Settle(in.Objects))(t)
	hasParameters(t, in, map[string]string{"ComputeCount": "10", "HostnameMap.compute-1": `"compute-10"`, "HostnameMap.compute-10": "", "NodePortMap.compute-1": ""})
}

func TestAHostOnTwoSubnetsOfANetworkHasOneIndex(t *testing.T) {
	in := site(t, "16.2", 0, func(o *overcloud.Objects) {
		tenant, set := &o.NetConfigs[0].Spec.Networks[5], &o.BaremetalSets[0]
		tenant.Subnets = append(tenant.Subnets, ospv1.Subnet{Name: "tenant_leaf", IPv4: ospv1.AddressBlock{CIDR: "172.20.1.0/24", AllocationStart: "172.20.1.10", AllocationEnd: "172.20.1.20"}})
		set.Spec.Networks = append(set.Spec.Networks, "tenant_leaf")
	})
	if warnings := hasParameters(t, in, map[string]string{"ComputeCount": "2", "ComputeIPs.tenant": `["172.20.0.10","172.20.0.11"]`}); !strings.Contains(warnings, "compute-0 is on two subnets") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestTheRoleFilterKeepsEveryVirtualAddress(t *testing.T) {
	for _, release := range []string{"17.0", "17.1"} {
		in := site(t, release, 1)
		in.Spec.Roles = []string{"Compute"}
		hasParameters(t, in, map[string]string{
			"ComputeCount": "2", "ControllerCount": "", "NodePortMap.controller-0": "", "VipPortMap.external.ip_address": `"10.0.0.10"`,
			"RedisVirtualFixedIPs": `[{"ip_address":"172.17.0.11","use_neutron":false}]`, "OVNDBsVirtualFixedIPs": `[{"ip_address":"172.17.0.12","use_neutron":false}]`,
		})
	}
}

func TestAnOverrideMovesHostsOnlyOn171(t *testing.T) {
	for release, want := range map[string]map[string]string{
		"17.1": {"ComputeCount": "1", "ComputeOldCount": "1", "HostnameMap": `{"compute-0":"compute-1","computeold-0":"compute-0"}`},
		"17.0": {"ComputeCount": "2", "ComputeOldCount": ""},
	} {
		in := site(t, release, 0)
		in.Spec.TripleoRoleOverride = map[string]ospv1.RoleOverride{"Compute": {RoleName: "ComputeOld", HostIndexMap: map[string]bool{"0": true}}}
		if warnings := hasParameters(t, in, want); strings.Contains(warnings, "is ignored") != (release == "17.0") {
			t.Errorf("the warnings of %s are %q", release, warnings)
		}
	}
}

func TestSeveralControlPlanesOrNetConfigsAreAnError(t *testing.T) {
	second := metav1.ObjectMeta{Name: "second"}
	in := site(t, "17.1", 1)
	in.Objects.NetConfigs = append(in.Objects.NetConfigs, ospv1.OpenStackNetConfig{ObjectMeta: second})
	refuses(t, in, false, ospv1.ReasonRenderEnvFilesError, "OpenStackNetConfig/networks and OpenStackNetConfig/second")
	in.Objects.ControlPlanes = append(in.Objects.ControlPlanes, ospv1.OpenStackControlPlane{ObjectMeta: second})
	refuses(t, in, false, ospv1.ReasonCtlPlaneNotFound, "OpenStackControlPlane/overcloud and OpenStackControlPlane/second")
}

func TestADebugReleaseNeedsNoControlPlane(t *testing.T) {
	in := site(t, "16.2", 0, func(o *overcloud.Objects) { o.ControlPlanes = nil })
	in.Spec.Debug.OpenStackRelease = "wallaby"
	hasParameters(t, in, map[string]string{"NodePortMap.compute-0.ctlplane.ip_address": `"192.168.25.10"`})
}

// fenced returns a site whose one virtual role runs, and is to be fenced.
func fenced(t *testing.T, role string, count int) Inputs {
	in := site(t, "17.1", 0, func(o *overcloud.Objects) {
		o.ControlPlanes[0].Spec.VirtualMachineRoles["first"] = ospv1.VMRole{RoleCount: count, VMTemplate: ospv1.VMTemplate{RoleName: role}}
	})
	in.Spec.EnableFencing = true
	for i := range count {
		set := strings.ToLower(role)
		in.Instances = slices.Insert(in.Instances, 0, Instance{Name: fmt.Sprint(set, "-", i), Namespace: "openstack", Set: set, MAC: fmt.Sprint("02:00:00:00:00:0", i)})
	}
	return in
}

func TestFencingIsOnFromThreeMachinesOrElseWarns(t *testing.T) {
	custom, unready := fenced(t, "Quorum", 3), fenced(t, "Controller", 3)
	custom.RolesData = []string{"\uFEFF- name: Quorum\r\n  ServicesDefault: [OS::TripleO::Services::Pacemaker]\r\n"}
	unready.Instances, unready.Spec.Debug.SkipWaiting = nil, true
	for name, c := range map[string]struct {
		in      Inputs
		devices int
	}{
		"three": {fenced(t, "Controller", 3), 3}, "five": {fenced(t, "Controller", 5), 5}, "a tarball's role": {custom, 3},
		"two": {fenced(t, "Controller", 2), 0}, "no Pacemaker": {fenced(t, "Quorum", 3), 0}, "not waited for": {unready, 0},
	} {
		files, warnings, err := Render(c.in)
		text, on := must.Get(files, err)(t)[FencingFile], c.devices > 0
		if at(t, text, "parameter_defaults", "EnableFencing") != fmt.Sprint(on) || strings.Count(text, "fence_kubevirt") != c.devices ||
			strings.Contains(fmt.Sprint(warnings), "fencing is off") == on || strings.Contains(text, "FencingConfig: deep_merge") != on {
			t.Errorf("%s: the warnings are %q, and the file is\n%s", name, warnings, text)
		}
	}
	const first = `[{"agent":"fence_kubevirt","host_mac":"02:00:00:00:00:00","params":{"apiversion":"kubevirt.io/v1alpha3","kubeconfig":"/root/kubeconfig/kubeconfig",` +
		`"namespace":"openstack","plug":"quorum-0","power_timeout":30,"ssl_insecure":true}},`
	if devices := at(t, must.Get(renderFiles(custom))(t)[FencingFile], "parameter_defaults", "FencingConfig", "devices", "level1"); !strings.HasPrefix(devices, first) {
		t.Errorf("the devices are %s", devices)
	}
}

func TestFencingWaitsForEveryMachineAndNamesWhatItLacks(t *testing.T) {
	in := fenced(t, "Controller", 3)
	in.APIServiceIP = ""
	refuses(t, in, false, ospv1.ReasonClusterServiceIPError, "--openstack-api-service-ip")
	in.Instances[0].MAC = ""
	refuses(t, in, true, ospv1.ReasonWaitingNodesProvisioned, "controller-2 has no MAC")
	in.Instances = in.Instances[1:]
	refuses(t, in, true, ospv1.ReasonWaitingNodesProvisioned, "2 of the 3")
	in.RolesData = []string{"name: Quorum"}
	refuses(t, in, false, ospv1.ReasonCustomRolesNotFound, "roles_data.yaml")
}

func TestOnlyVirtualRolesGetNICTemplates(t *testing.T) {
	for release, name := range map[string]string{"16.2": "nic-template.role.j2.yaml", "17.1": "controller-nic-template.j2"} {
		in := site(t, release, 1)
		if files := must.Get(renderFiles(in))(t); len(files) != 4 || !strings.Contains(files[name], "172.30.0.1/32") {
			t.Errorf("%s has %d files, and %s is\n%s", release, len(files), name, files[name])
		}
		in.APIServiceIP = ""
		if text := must.Get(renderFiles(in))(t)[name]; strings.Contains(text, "10.0.2.1") {
			t.Errorf("%s has a route to no address:\n%s", name, text)
		}
		if files := must.Get(renderFiles(site(t, release, 0)))(t); len(files) != 3 {
			t.Errorf("%s has %d files with no virtual role", release, len(files))
		}
	}
}
