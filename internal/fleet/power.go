package fleet

import (
	"errors"
	"fmt"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/rack"
)

// HasBMC reports whether the host has a BareMetalHost that names one.
func (h *Host) HasBMC() bool { return h.Machine != nil && h.Machine.Spec.BMC.Address != "" }

// onlyPowered reports a BareMetalHost that is never sent to discovery.
func (h *Host) onlyPowered() bool {
	return h.Machine.Spec.ExternallyProvisioned || h.Machine.Labels[v1beta1.InfraEnvLabel] == ""
}

// PowerRefusal says why the host's BMC will not be told "on", "off" or "cycle". Such a request would take effect at some later time, by surprise.
func (h *Host) PowerRefusal(action string) error {
	switch m := h.Machine; {
	case !h.HasBMC():
		return errors.New(`it has no BareMetalHost with a BMC; add one with "rackwake site import"`)
	case m.DeletionTimestamp != nil:
		return errors.New("its BareMetalHost is being deleted")
	case rack.LeftAlone(m):
		return fmt.Errorf("its BareMetalHost %s is paused or detached; remove that annotation first", m.Name)
	case action == "off" && m.Spec.DisablePowerOff:
		return fmt.Errorf("its BareMetalHost %s has spec.disablePowerOff; clear that first", m.Name)
	case action != "off" && rack.HeldBy(m) != "":
		return fmt.Errorf("the annotation %s of its BareMetalHost %s keeps it off; remove that first", rack.HeldBy(m), m.Name)
	}
	return nil
}
