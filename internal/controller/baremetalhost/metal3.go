package baremetalhost

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	// detacher is the value that other tools look for.
	detacher = "assisted-service-controller"
	coolDown = 5 * time.Second
)

// throughMetal3 has Metal3's operator boot the InfraEnv's ISO, by editing the
// host alone. Its status and its BMC stay the operator's.
func (c *Controller) throughMetal3(ctx context.Context, p *pass, h *hoststore.Host) error {
	m := p.Object
	record, err := rack.RecordOf(m)
	if !enrols(m) || err != nil || m.Spec.ExternallyProvisioned {
		return nil //nolint:nilerr // An unreadable record means hold.
	}
	annotate := func(name, value string) { metav1.SetMetaDataAnnotation(&m.ObjectMeta, name, value) }
	annotate(metal3.InspectAnnotation, "disabled")
	m.Spec.AutomatedCleaningMode = "disabled"
	reboot := h != nil && record.Installed != "" && h.Record.AwaitsDiscovery && !h.Record.LeftRunning
	// The record stays as it is during a pause, so the reboot is still due afterwards.
	if reboot {
		if err := c.Pause.Forbids(ctx); err != nil {
			return err
		}
	}
	if h != nil {
		record = rack.Facts{Record: record, Host: &h.Record}.Noted()
		annotate(v1alpha1.BMCRecordAnnotation, record.Encode())
		if reboot {
			for _, name := range []string{metal3.DetachedAnnotation, metal3.PausedAnnotation, metal3.HardwareDetailsAnnotation} {
				delete(m.Annotations, name)
			}
		}
		c.mirror(m, h, &record)
		if h.Record.Committed() && h.Record.Phase() != host.PhaseClaimed && !has(m, metal3.StayAttachedAnnotation) && !has(m, metal3.DetachedAnnotation) {
			annotate(metal3.DetachedAnnotation, detacher)
		}
	}
	env := c.infraEnvOf(m)
	switch state := m.Status.Provisioning.State; {
	case reboot:
		m.Spec.Image = nil
	case record.Installed != "" || has(m, metal3.DetachedAnnotation) || env == nil || env.Status.CreatedTime == nil:
	case time.Since(env.Status.CreatedTime.Time) < coolDown:
		p.RecheckIn(coolDown - time.Since(env.Status.CreatedTime.Time))
	case m.Spec.Image != nil && m.Spec.Image.URL != env.Status.ISODownloadURL && m.Spec.Image.Format == "live-iso" && (h == nil || !h.Record.NeedsItsBoot()):
		return c.setImage(ctx, m, nil) // Metal3 takes a new image only from the state that this leads to.
	case m.Spec.Image == nil && (state == "ready" || state == "available"):
		return c.setImage(ctx, m, &metal3.Image{URL: env.Status.ISODownloadURL, Format: "live-iso"})
	}
	return nil
}

// setImage waits out a pause, since Metal3 changes the machine's power for it.
func (c *Controller) setImage(ctx context.Context, m *machine, image *metal3.Image) error {
	if c.Pause.Notice() != "" {
		return nil // Its end wakes every machine.
	}
	err := c.Pause.Forbids(ctx)
	if err == nil {
		m.Spec.Image, m.Spec.Online = image, m.Spec.Online || image != nil
	}
	return err
}

// mirror hands the inventory over once for each boot, since Metal3 removes the annotation when it has read it.
func (c *Controller) mirror(m *machine, h *hoststore.Host, record *rack.Record) {
	if record.Mirrored == h.Record.Boot.ID || h.Record.AwaitsDiscovery {
		return
	}
	type nic struct {
		Name string `json:"name"`
		MAC  string `json:"mac"`
		IP   string `json:"ip,omitempty"`
	}
	type disk struct {
		Name       string `json:"name"`
		Rotational bool   `json:"rotational"`
		SizeBytes  int64  `json:"sizeBytes"`
		Model      string `json:"model,omitempty"`
		Serial     string `json:"serialNumber,omitempty"`
		WWN        string `json:"wwn,omitempty"`
	}
	in := &h.Inventory
	details := struct {
		Hostname string            `json:"hostname"`
		Vendor   map[string]string `json:"systemVendor"`
		RAM      int64             `json:"ramMebibytes"`
		CPU      struct {
			Arch  string `json:"arch"`
			Model string `json:"model"`
			Count int64  `json:"count"`
		} `json:"cpu"`
		NICs    []nic  `json:"nics"`
		Storage []disk `json:"storage"`
	}{
		Hostname: host.NodeName(h.Agent, h.Record, in), RAM: in.Memory.PhysicalBytes >> 20,
		Vendor: map[string]string{"manufacturer": in.SystemVendor.Manufacturer, "productName": in.SystemVendor.ProductName, "serialNumber": in.SystemVendor.SerialNumber},
	}
	details.CPU.Arch, details.CPU.Model, details.CPU.Count = in.CPU.Architecture, in.CPU.ModelName, in.CPU.Count
	for _, card := range in.Interfaces {
		ip, _, _ := strings.Cut(strings.Join(slices.Concat(card.IPv4Addresses, card.IPv6Addresses), " "), "/")
		details.NICs = append(details.NICs, nic{card.Name, card.MACAddress, ip})
	}
	for _, d := range in.Disks {
		details.Storage = append(details.Storage, disk{d.Path, d.DriveType == wire.DriveHDD, d.SizeBytes, d.Model, d.Serial, d.WWN})
	}
	text, _ := json.Marshal(details) // Strings and numbers always marshal.
	record.Mirrored = h.Record.Boot.ID
	m.Annotations[metal3.HardwareDetailsAnnotation], m.Annotations[v1alpha1.BMCRecordAnnotation] = string(text), record.Encode()
}
