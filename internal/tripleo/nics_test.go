package tripleo

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

// expand runs a template through Ansible's Jinja. The tree's expander differs from that only in keeping the line ends of blocks.
func expand(t *testing.T, template, variables string, trimBlocks bool) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"template": template, "variables.yaml": variables} {
		must.Get(name, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))(t)
	}
	command := testenv.Command(t, "ansible", "localhost", "-m", "template", "-e", "@variables.yaml",
		"-a", fmt.Sprint("src=template dest=./expanded trim_blocks=", trimBlocks))
	command.Dir, command.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "LC_ALL=C.UTF-8", "ANSIBLE_REMOTE_TMP=" + dir}
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(must.Get(os.ReadFile(filepath.Join(dir, "expanded")))(t))
}

// cards sums up os-net-config's list: each entry's name, its members, and its address.
func cards(t *testing.T, list string) (summary []string) {
	t.Helper()
	type entry struct {
		Name      string
		Members   []struct{ Name string }
		Addresses []map[string]json.RawMessage
	}
	var entries []entry
	must.Get(list, json.Unmarshal([]byte(list), &entries))(t)
	for _, e := range entries {
		for _, member := range e.Members {
			e.Name += "+" + member.Name
		}
		for _, address := range e.Addresses {
			e.Name += "=" + strings.NewReplacer(`"get_param":`, "", `"`, "").Replace(string(address["ip_netmask"]))
		}
		summary = append(summary, e.Name)
	}
	return summary
}

func TestTheNICTemplateOf17NumbersARolesNetworksWithNoGaps(t *testing.T) {
	t.Parallel()
	variables := `
ctlplane_ip: 192.168.25.11
ctlplane_subnet_cidr: 24
ctlplane_mtu: 1500
ctlplane_gateway_ip: 192.168.25.1
ctlplane_dns_nameservers: [192.168.25.1]
dns_search_domains: []
neutron_physical_bridge_name: br-ex
networks_all: [External, InternalApi, Storage, StorageMgmt, Tenant]
role_networks: [Tenant, Storage, StorageMgmt, External]
networks_skip_config: [StorageMgmt]
networks_lower: {External: external, Storage: storage, Tenant: tenant}
`
	for i, network := range []string{"external", "storage", "tenant"} {
		variables += fmt.Sprintf("%[1]s_ip: 10.%d.0.11\n%[1]s_cidr: 24\n%[1]s_mtu: 9000\n%[1]s_host_routes: []\n", network, i+1)
	}
	expanded := expand(t, must.Get(renderFiles(site(t, "17.1", 1)))(t)["controller-nic-template.j2"], variables, true)
	const want = "[nic1=10.0.2.2/24 nic2=192.168.25.11/24 br-ex+nic3=10.1.0.11/24 nic4=10.2.0.11/24 br-tenant+nic5=10.3.0.11/24]"
	if got := fmt.Sprint(cards(t, at(t, expanded, "network_config"))); got != want {
		t.Errorf("the cards are %s in\n%s", got, expanded)
	}
}

func TestTheNICTemplateOf16BridgesATaggedRoleWithNoAddress(t *testing.T) {
	t.Parallel()
	files := must.Get(renderFiles(site(t, "16.2", 1)))(t)
	variables := "role: {name: Controller, tags: [external_bridge], networks: {Tenant: {}, Storage: {}}}\nnetworks:\n" + files[NetworkDataFile]
	expanded := expand(t, files["nic-template.role.j2.yaml"], variables, false)
	list := at(t, expanded, "resources", "OsNetConfigImpl", "properties", "config", "str_replace", "params", "$network_config", "network_config")
	const want = "[nic1=10.0.2.2/24 nic2={list_join:[/,[{ControlPlaneIp},{ControlPlaneSubnetCidr}]]} bridge_name+nic3 nic4={StorageIpSubnet} br-tenant+nic5={TenantIpSubnet}]"
	if got := fmt.Sprint(cards(t, list)); got != want {
		t.Errorf("the cards are %s in\n%s", got, expanded)
	}
	for _, use := range strings.Split(list, `"get_param":"`)[1:] {
		if name, _, _ := strings.Cut(use, `"`); at(t, expanded, "parameters", name) == "" {
			t.Errorf("the parameter %s is not declared", name)
		}
	}
}
