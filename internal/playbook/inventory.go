package playbook

import (
	"encoding/json"
	"fmt"
	"strings"
)

// SSHUser is the account that the playbooks log in to.
const SSHUser = "cloud-admin"

func (o *Outputs) inventory(stack string) (values, error) {
	groups, roles, services := values{}, values{}, map[string]values{}
	for _, role := range sortedKeys(o.RoleNetHostnameMap) {
		if len(o.hosts(role)) == 0 {
			continue
		}
		group, err := o.roleGroup(role)
		if err != nil {
			return nil, err
		}
		groups[role], roles[role] = group, values{}
		for _, service := range o.EnabledServices[role] {
			if service = strings.ToLower(service); services[service] == nil {
				services[service] = values{}
			}
			services[service][role] = values{}
		}
	}
	for service, members := range services {
		if groups[service] == nil && service != "" {
			groups[service] = values{"children": members, "vars": values{"ansible_ssh_user": SSHUser}}
		}
	}
	shared := values{"container_cli": "podman"}
	if globals, ok := o.RoleConfig["global_vars"].(values); ok && globals["container_cli"] != nil {
		shared["container_cli"] = globals["container_cli"]
	}
	for network, address := range o.VipMap {
		// The map also has each address as a URI and with its prefix length.
		if address != "" && !strings.HasSuffix(network, "_uri") && !strings.HasSuffix(network, "_subnet") {
			shared[network+"_vip"] = address
		}
	}
	excluded := values{}
	for _, host := range o.BlacklistedHostnames {
		if host != "" {
			excluded[strings.ToLower(host)] = values{}
		}
	}
	groups["overcloud"] = values{"children": roles, "vars": shared}
	groups["allovercloud"] = values{"children": values{"overcloud": values{}}}
	groups["excluded_overcloud"] = values{"hosts": excluded}
	groups["Undercloud"] = values{"hosts": values{"undercloud": values{}}, "vars": values{
		"ansible_connection": "local", "ansible_host": "localhost", "plan": stack, "plans": []any{stack},
		"overcloud_keystone_url": o.KeystoneURL, "overcloud_admin_password": o.AdminPassword,
	}}
	return groups, nil
}

func (o *Outputs) roleGroup(role string) (values, error) {
	hosts, addresses := values{}, o.RoleNetIPMap[role]
	for i, name := range o.hosts(role) {
		if i >= len(addresses[controlNetwork]) {
			return nil, fmt.Errorf("the stack's output RoleNetIpMap gives %s no %s address", name, controlNetwork)
		}
		vars := values{"ansible_host": addresses[controlNetwork][i]}
		set := func(key string, byIndex []string) {
			if i < len(byIndex) && byIndex[i] != "" {
				vars[key] = byIndex[i]
			}
		}
		set("deploy_server_id", o.ServerIDData.IDs[role])
		for network, byIndex := range addresses {
			set(network+"_ip", byIndex)
		}
		for network, byIndex := range o.RoleNetHostnameMap[role] {
			set(network+"_hostname", byIndex)
		}
		hosts[name] = vars
	}
	var networks []string
	for _, network := range sortedKeys(addresses) {
		if len(addresses[network]) > 0 {
			networks = append(networks, network)
		}
	}
	return values{"hosts": hosts, "vars": values{
		"ansible_ssh_user": SSHUser, "bootstrap_server_id": o.ServerIDData.Bootstrap, "serial": json.Number("1"),
		"tripleo_role_name": role, "tripleo_role_networks": list(networks),
	}}, nil
}
