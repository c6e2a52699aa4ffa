package playbook_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/internal/playbook"
)

func filesOf(t *testing.T, outputs string) (map[string][]byte, error) {
	t.Helper()
	var raw map[string]json.RawMessage
	if err := yaml.Unmarshal([]byte(outputs), &raw); err != nil {
		t.Fatal(err)
	}
	read, err := playbook.Read(raw)
	if err != nil {
		return nil, err
	}
	return read.Files("overcloud", nil)
}

func TestTasksAreSplitByStep(t *testing.T) {
	files, err := filesOf(t, `
RoleConfig: {playbook: text}
RoleData:
  Compute:
    update_tasks:
    - {name: always}
    - {name: one, when: "step | int == 1"}
    - {name: either, when: [enabled, "(step|int) == 1 or step == '2'"]}
    - {name: late, when: "step|int >= 4"}
    - {name: other, when: "substep == 3"}`)
	if err != nil {
		t.Fatal(err)
	}
	for step, want := range map[string]string{"0": "always late other", "1": "always one either late other", "2": "always either late other"} {
		var tasks []struct{ Name string }
		var names []string
		err := yaml.Unmarshal(files["Compute/update_tasks_step"+step+".yaml"], &tasks)
		for _, task := range tasks {
			names = append(names, task.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("step %s has %q (%v), want %q", step, got, err, want)
		}
	}
}

func TestTextStaysTextForAReaderOfYAML11(t *testing.T) {
	want := []string{"on", "No", "0644", "1_000", "12:30", "1e3", "2026-01-01", "~", "", " led\nby a blank\n", "two\nlines", "a: b", "<<", "\u2028"}
	list, _ := json.Marshal(want)
	files, err := filesOf(t, `{"RoleConfig": {"values": `+string(list)+`}}`)
	var got []any
	if err == nil {
		err = yaml.Unmarshal(files["values.yaml"], &got)
	}
	if err != nil || len(got) != len(want) {
		t.Fatal(got, err)
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("%q came back as %#v", want[i], got[i])
		}
	}
}

func TestRandomServerIDsDoNotReachTheFiles(t *testing.T) {
	const outputs = `
RoleConfig: {playbook: "bootstrap: ID"}
RoleNetHostnameMap: {Compute: {ctlplane: [compute-0.example.com]}}
RoleNetIpMap: {Compute: {ctlplane: [192.0.2.1]}}
ServerIdData: {bootstrap_server_id: ID, server_ids: {Compute: [ID]}}`
	first, err := filesOf(t, strings.NewReplacer(": ID", ": 0a0a0a0a-1111-4111-8111-111111111111", "[ID", "[0a0a0a0a-1111-4111-8111-111111111111").Replace(outputs))
	second, _ := filesOf(t, strings.NewReplacer(": ID", ": 0b0b0b0b-2222-4222-8222-222222222222", "[ID", "[0b0b0b0b-2222-4222-8222-222222222222").Replace(outputs))
	if err != nil || !reflect.DeepEqual(first, second) || !strings.Contains(string(first[playbook.InventoryFile]), "deploy_server_id: ") {
		t.Errorf("%v:\n%q\n%q", err, first, second)
	}
}

func TestOddOutputsAreRefused(t *testing.T) {
	for outputs, cause := range map[string]string{
		"{}":                           "no output RoleConfig",
		"RoleConfig: [a]":              "RoleConfig does not have the shape",
		"RoleConfig: {../up.yaml: x}":  "not a plain path",
		"RoleConfig: {.git/config: x}": "not a plain path",
		"RoleConfig: {a: x}\nRoleData: {/r: {x: 1}}":                     "not a plain path",
		"RoleConfig: {a: x}\nRoleNetHostnameMap: {R: {ctlplane: [r-0]}}": "gives r-0 no ctlplane address",
	} {
		if _, err := filesOf(t, outputs); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, want %q", outputs, err, cause)
		}
	}
}
