package fleet

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/rack"
)

// HasBMC reports whether the host has a BareMetalHost that names one.
func (h *Host) HasBMC() bool { return h.Machine != nil && h.Machine.Spec.BMC.Address != "" }

// UnderMetal3 reports whether Metal3's operator drives the host's BMC. That does not heed the pause.
func (h *Host) UnderMetal3() bool {
	return h.Machine != nil && controllerutil.ContainsFinalizer(h.Machine, metal3.OperatorFinalizer)
}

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
	case rack.LeftAlone(m) && h.UnderMetal3():
		return fmt.Errorf("its BareMetalHost %s is paused or detached; add the annotation %s, and then remove that one", m.Name, metal3.StayAttachedAnnotation)
	case rack.LeftAlone(m):
		return fmt.Errorf("its BareMetalHost %s is paused or detached; remove that annotation first", m.Name)
	case action == "off" && m.Spec.DisablePowerOff:
		return fmt.Errorf("its BareMetalHost %s has spec.disablePowerOff; clear that first", m.Name)
	case action != "off" && rack.HeldBy(m) != "":
		return fmt.Errorf("the annotation %s of its BareMetalHost %s keeps it off; remove that first", rack.HeldBy(m), m.Name)
	}
	return nil
}
