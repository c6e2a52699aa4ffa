// Package playbook turns the outputs of an overcloud's stack into Ansible's files.
package playbook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// controlNetwork is TripleO's name for the control plane in outputs, whatever the user calls it.
const controlNetwork = "ctlplane"

// Outputs are those that the files are made from.
type Outputs struct {
	RoleConfig              values
	RoleData, RoleGroupVars map[string]values
	AnsibleHostVarsMap      map[string]map[string]values
	// RoleNetHostnameMap and RoleNetIPMap hold a list by role and network.
	RoleNetHostnameMap map[string]map[string][]string
	RoleNetIPMap       map[string]map[string][]string
	ServerIDData       struct {
		IDs       map[string][]string `json:"server_ids"`
		Bootstrap string              `json:"bootstrap_server_id"`
	}
	VipMap                     map[string]string
	EnabledServices            map[string][]string
	BlacklistedHostnames       []string
	KeystoneURL, AdminPassword string
	RoleNetworkConfigMap       values

	EndpointMap, HostsEntry, GlobalConfig any
}

// Read decodes a stack's outputs. Heat's server IDs are random, so each is replaced,
// wherever it stands, by one that follows from the host's name.
func Read(raw map[string]json.RawMessage) (*Outputs, error) {
	text, err := json.Marshal(raw)
	if err != nil {
		return nil, err
	}
	first, err := decode(text)
	if err != nil {
		return nil, err
	}
	var pairs []string
	for role, ids := range first.ServerIDData.IDs {
		for i, host := range first.hosts(role) {
			if i < len(ids) && len(ids[i]) >= 16 {
				pairs = append(pairs, ids[i], uuid.NewSHA1(uuid.NameSpaceDNS, []byte(host)).String())
			}
		}
	}
	return decode([]byte(strings.NewReplacer(pairs...).Replace(string(text))))
}

func decode(text []byte) (*Outputs, error) {
	outputs, decoder := &Outputs{}, json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(outputs)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("the stack's output %s does not have the shape that TripleO gives it", wrong.Field)
	}
	return outputs, err
}

// hosts returns a role's short host names, in the order of its lists.
func (o *Outputs) hosts(role string) (names []string) {
	for _, full := range o.RoleNetHostnameMap[role][controlNetwork] {
		name, _, _ := strings.Cut(full, ".")
		names = append(names, strings.ToLower(name))
	}
	return names
}

// Exports returns the environment file with which another stack uses this one's control plane.
func (o *Outputs) Exports() ([]byte, error) {
	for _, output := range []struct {
		name  string
		value any
	}{{"EndpointMap", o.EndpointMap}, {"HostsEntry", o.HostsEntry}, {"GlobalConfig", o.GlobalConfig}} {
		if output.value == nil {
			return nil, fmt.Errorf("the stack has no output %s, which the exports need", output.name)
		}
	}
	return toYAML(values{"parameter_defaults": values{
		"EndpointMapOverride": o.EndpointMap, "ExtraHostFileEntries": o.HostsEntry, "GlobalConfigExtraMapData": o.GlobalConfig,
	}}), nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
