// Package hoststore reads and writes the record and the inventory that an
// Agent carries. Nothing else writes them.
package hoststore

import (
	"encoding/json"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/wire"
)

// ErrNoRecord is for an Agent that no host of this hub has registered as.
var ErrNoRecord = errors.New("no host has registered as this Agent; boot it from an InfraEnv's image, or if it is not in service and has a BareMetalHost, delete the Agent")

// Host is an Agent with its annotations decoded.
type Host struct {
	Agent     *v1beta1.Agent
	Record    host.Record
	Inventory wire.Inventory
}

// Key names the Agent.
func (h *Host) Key() client.ObjectKey { return client.ObjectKeyFromObject(h.Agent) }

// RecordOf decodes the record alone. After an error the host must be left alone.
func RecordOf(agent *v1beta1.Agent) (host.Record, error) {
	text, ok := agent.Annotations[v1alpha1.RecordAnnotation]
	if !ok {
		return host.Record{}, ErrNoRecord
	}
	return decodeRecord(text)
}

// MayBeInstalled reports an install that is in force, or a record that cannot be read.
func MayBeInstalled(agent *v1beta1.Agent) bool {
	record, unreadable := RecordOf(agent)
	return unreadable != nil || record.Committed()
}

// Read decodes an Agent. The result is never nil: with an error it still has
// what is known of the hardware.
func Read(agent *v1beta1.Agent) (*Host, error) {
	h := &Host{Agent: agent}
	var err error
	if h.Inventory, err = decodeInventory(agent.Annotations[v1alpha1.InventoryAnnotation]); err != nil {
		h.Inventory = host.InventoryOnShow(agent)
	}
	h.Record, err = RecordOf(agent)
	return h, err
}

// Stamp writes the record, and the labels that follow from it, into the Agent in memory.
func (h *Host) Stamp() error {
	text, err := h.Record.Encode()
	if err != nil {
		return fmt.Errorf("cannot encode the host's record: %w", err)
	}
	h.annotate(v1alpha1.RecordAnnotation, text)
	h.annotate(v1beta1.InventoryVersionAnnotation, "0.1")
	if h.Agent.Labels == nil {
		h.Agent.Labels = map[string]string{}
	}
	host.ApplyLabels(h.Agent.Labels, h.Record, &h.Inventory)
	return nil
}

// SetInventory replaces the inventory with a normalised one, in memory.
func (h *Host) SetInventory(inventory wire.Inventory) error {
	data, err := json.Marshal(inventory)
	if err != nil {
		return fmt.Errorf("cannot encode the inventory: %w", err)
	}
	h.Inventory = inventory
	h.annotate(v1alpha1.InventoryAnnotation, string(data))
	return nil
}

func (h *Host) annotate(name, value string) {
	if h.Agent.Annotations == nil {
		h.Agent.Annotations = map[string]string{}
	}
	h.Agent.Annotations[name] = value
}
