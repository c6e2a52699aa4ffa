package playbook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Files that say where Ansible runs, and not what it does.
const (
	InventoryFile = "tripleo-ansible-inventory.yaml"
	ConfigFile    = "ansible.cfg"
)

const ansibleConfig = `[defaults]
inventory = ` + InventoryFile + `
remote_user = ` + SSHUser + `
retry_files_enabled = False
gathering = smart
timeout = 30

[ssh_connection]
pipelining = True
`

// lastStep has the lists of tasks that playbooks include step by step.
var lastStep = map[string]int{"external_deploy_steps_tasks": 5, "deploy_steps_tasks": 5, "update_tasks": 5, "upgrade_tasks": 5, "post_update_tasks": 3}

var stepTest = regexp.MustCompile(`\bstep(?:\|int)?\)?==['"]?([0-9]+)`)

// Files returns the playbooks, variables and inventory by path.
// NetworkConfigs holds, by host, the JSON values that the output HostnameNetworkConfigMap names.
func (o *Outputs) Files(stack string, networkConfigs map[string]json.RawMessage) (map[string][]byte, error) {
	if len(o.RoleConfig) == 0 {
		return nil, errors.New("the stack has no output RoleConfig, which holds the playbooks")
	}
	inventory, err := o.inventory(stack)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{InventoryFile: toYAML(inventory), ConfigFile: []byte(ansibleConfig)}
	for key, value := range o.RoleConfig {
		if strings.Contains(key, ".") {
			files[key] = verbatim(value)
		} else {
			files[key+".yaml"] = verbatim(value)
		}
		splitSteps(files, "", key, value)
	}
	for role := range o.RoleData {
		o.addRole(files, role)
	}
	for role, hosts := range o.AnsibleHostVarsMap {
		for host, own := range hosts {
			vars := values{"pre_network_" + role: []any{}, "pre_deployments_" + role: []any{}, "post_deployments_" + role: []any{}}
			maps.Copy(vars, own)
			files["host_vars/"+strings.ToLower(host)] = toYAML(vars)
			if config := networkConfigs[host]; config != nil {
				var script string
				if json.Unmarshal(config, &script) != nil {
					script = string(config)
				}
				files[role+"/"+strings.ToLower(host)+"/NetworkConfig"] = []byte(script)
			}
		}
	}
	for _, name := range sortedKeys(files) {
		if !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
			return nil, fmt.Errorf("the stack's outputs name the file %q, which is not a plain path inside the playbooks' folder", name)
		}
	}
	return files, nil
}

func (o *Outputs) addRole(files map[string][]byte, role string) {
	vars := values{}
	for key, value := range o.RoleData[role] {
		switch key {
		case "external_deploy_tasks":
		case "step_config":
			files[role+"/step_config.pp"] = verbatim(value)
		default:
			files[role+"/"+key+".yaml"] = toYAML(value)
			splitSteps(files, role+"/", key, value)
		}
		if own, ok := value.(values); ok && key == "ansible_group_vars" {
			maps.Copy(vars, own)
		}
	}
	maps.Copy(vars, o.RoleGroupVars[role])
	files["group_vars/"+role] = toYAML(vars)
	if config := o.RoleNetworkConfigMap[role]; config != nil && config != "" {
		files[role+"/NetworkConfig"] = verbatim(config)
	}
}

func verbatim(value any) []byte {
	if text, ok := value.(string); ok {
		return []byte(text)
	}
	return toYAML(value)
}

func splitSteps(files map[string][]byte, folder, key string, value any) {
	last, split := lastStep[key]
	if !split {
		return
	}
	tasks, _ := value.([]any)
	byStep := make([][]any, last+1)
	for _, task := range tasks {
		named := stepsOf(task)
		for step := range byStep {
			if len(named) == 0 || slices.Contains(named, strconv.Itoa(step)) {
				byStep[step] = append(byStep[step], task)
			}
		}
	}
	for step, chosen := range byStep {
		files[fmt.Sprintf("%s%s_step%d.yaml", folder, key, step)] = toYAML(chosen)
	}
}

// stepsOf returns the numbers with which a task's conditions compare the step. With none, it belongs to every step.
func stepsOf(task any) (steps []string) {
	fields, _ := task.(values)
	conditions, several := fields["when"].([]any)
	if !several {
		conditions = []any{fields["when"]}
	}
	for _, condition := range conditions {
		text, _ := condition.(string)
		// Only the blanks around operators go, so that "or step" keeps its word's edge.
		for _, match := range stepTest.FindAllStringSubmatch(looseOperator.ReplaceAllString(text, "$1"), -1) {
			steps = append(steps, match[1])
		}
	}
	return steps
}

var looseOperator = regexp.MustCompile(`\s*([|()=])\s*`)
