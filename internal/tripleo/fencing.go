package tripleo

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/aliases"
	"github.com/rackwake/rackwake/internal/usertext"
)

// quorum is the smallest Pacemaker cluster that can fence a member safely.
const quorum = 3

var stockPacemakerRoles = strings.Fields(`Controller CellController ControllerAllNovaStandalone ControllerNoCeph ControllerNovaStandalone
	ControllerOpenstack ControllerSriov ControllerStorageDashboard ControllerStorageNfs Database Messaging Standalone Telemetry`)

type fencingConfig struct {
	Devices struct {
		Level1 []fenceDevice `json:"level1"`
	} `json:"devices"`
}

type fenceDevice struct {
	Agent   string      `json:"agent"`
	HostMAC string      `json:"host_mac"`
	Params  fenceParams `json:"params"`
}

type fenceParams struct {
	Plug         string `json:"plug"`
	APIVersion   string `json:"apiversion"`
	Namespace    string `json:"namespace"`
	SSLInsecure  bool   `json:"ssl_insecure"`
	PowerTimeout int    `json:"power_timeout"`
	Kubeconfig   string `json:"kubeconfig"`
}

func (m *model) fencing() (environment, error) {
	env := environment{Parameters: map[string]any{"EnableFencing": false}}
	if !m.Spec.EnableFencing {
		return env, nil
	}
	instances, err := m.fencedInstances()
	if err != nil || len(instances) == 0 {
		return env, err
	}
	if m.APIServiceIP == "" {
		return env, failed(ospv1.ReasonClusterServiceIPError, "fencing needs the cluster IP of Kubernetes' API, and no Service has it; set --openstack-api-service-ip")
	}
	slices.SortFunc(instances, func(a, b Instance) int { return cmp.Compare(a.Name, b.Name) })
	var config fencingConfig
	for _, instance := range instances {
		config.Devices.Level1 = append(config.Devices.Level1, fenceDevice{"fence_kubevirt", instance.MAC, fenceParams{
			Plug: instance.Name, APIVersion: "kubevirt.io/v1alpha3", Namespace: instance.Namespace, SSLInsecure: true, PowerTimeout: 30, Kubeconfig: "/root/kubeconfig/kubeconfig",
		}})
	}
	env.Parameters["EnableFencing"], env.Parameters["FencingConfig"] = true, config
	env.Strategies = map[string]string{"FencingConfig": "deep_merge"}
	return env, nil
}

// fencedInstances gives all of the machines or none: a cluster that can fence only some stalls when another fails.
func (m *model) fencedInstances() (fenced []Instance, err error) {
	pacemaker, err := pacemakerRoles(m.RolesData)
	if err != nil {
		return nil, err
	}
	var roles map[string]ospv1.VMRole
	if plane, _ := m.Objects.ControlPlane(); plane != nil { // newModel has seen the error.
		roles = plane.Spec.VirtualMachineRoles
	}
	for _, key := range slices.Sorted(maps.Keys(roles)) {
		role := roles[key]
		if !slices.Contains(pacemaker, role.RoleName) || role.RoleCount < quorum || !Includes(m.Spec, role.RoleName) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(m.Instances), func(instance Instance) bool { return instance.Set != strings.ToLower(role.RoleName) })
		var unready error
		if i := slices.IndexFunc(own, func(instance Instance) bool { return instance.MAC == "" }); i >= 0 {
			unready = waiting("the VirtualMachineInstance %s has no MAC yet", own[i].Name)
		} else if len(own) < role.RoleCount {
			unready = waiting("%d of the %d virtual machines of the role %s are running", len(own), role.RoleCount, role.RoleName)
		}
		if unready != nil && m.Spec.Debug.SkipWaiting {
			m.warn("enableFencing is set, but fencing is off: %v", unready)
			return nil, nil
		} else if unready != nil {
			return nil, unready
		}
		fenced = append(fenced, own...)
	}
	if len(fenced) == 0 {
		m.warn("enableFencing is set, but fencing is off: no role that runs Pacemaker has %d or more virtual machines", quorum)
	}
	return fenced, nil
}

func pacemakerRoles(rolesData []string) ([]string, error) {
	names := slices.Clone(stockPacemakerRoles)
	for _, text := range rolesData {
		var roles []struct {
			Name     string   `json:"name"`
			Services []string `json:"ServicesDefault"`
		}
		clean := usertext.Clean([]byte(text))
		err := aliases.Check(clean)
		if err == nil {
			err = yaml.Unmarshal(clean, &roles)
		}
		if err != nil {
			return nil, failed(ospv1.ReasonCustomRolesNotFound, "a tarball's roles_data.yaml is not a list of roles: %w", err)
		}
		for _, role := range roles {
			if slices.Contains(role.Services, "OS::TripleO::Services::Pacemaker") {
				names = append(names, role.Name)
			}
		}
	}
	return names, nil
}
