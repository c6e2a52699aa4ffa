package bmc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/usertext"
)

type action struct {
	Target     string   `json:"target"`
	ResetTypes []string `json:"ResetType@Redfish.AllowableValues"`
}

type system struct {
	PowerState, SerialNumber, SKU, UUID string
	Manufacturer, Model                 string
	Boot                                struct {
		BootSourceOverrideMode string
		Targets                []string `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
	}
	Settings                         struct{ SettingsObject link } `json:"@Redfish.Settings"`
	VirtualMedia, EthernetInterfaces link
	Links                            struct{ ManagedBy []link }
	Actions                          struct {
		Reset action `json:"#ComputerSystem.Reset"`
	}
}

type drive struct {
	link
	MediaTypes []string
	Image      string
	Inserted   bool
	Actions    struct {
		Insert action `json:"#VirtualMedia.InsertMedia"`
		Eject  action `json:"#VirtualMedia.EjectMedia"`
	}
}

// redfish follows links, and assumes no path but the service's root.
type redfish struct {
	*client
	path      string
	system    *system
	drivePath string
}

func openRedfish(ctx context.Context, access Access) (_ Machine, err error) {
	m := &redfish{path: access.System}
	if m.client, err = connect(ctx, access); err != nil {
		return nil, err
	}
	if m.path == "" {
		err = m.findSystem()
	}
	if err == nil {
		m.system, _, err = get[system](m.client, m.path)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *redfish) findSystem() error {
	root, _, err := get[struct{ Systems link }](m.client, "/redfish/v1/")
	if err != nil {
		return err
	}
	systems, err := members(m.client, root.Systems)
	if err == nil && len(systems) != 1 {
		return fmt.Errorf("the BMC %s has %d machines; add the path of one to its address, from %s", m.access.Host, len(systems), usertext.Printable(fmt.Sprint(systems), 300))
	} else if err == nil {
		m.path = systems[0].Path
	}
	return err
}

func (m *redfish) Close() { m.transport.CloseIdleConnections() }

// drive returns the virtual CD drive as it is now, or nil if there is none.
func (m *redfish) drive() (*drive, error) {
	if m.drivePath != "" {
		found, _, err := get[drive](m.client, m.drivePath)
		return found, err
	}
	if found, err := m.driveAmong(m.system.VirtualMedia); found != nil || err != nil {
		return found, err
	}
	for _, path := range m.system.Links.ManagedBy {
		manager, _, err := get[struct{ VirtualMedia link }](m.client, path.Path)
		if err != nil {
			return nil, err
		}
		if found, err := m.driveAmong(manager.VirtualMedia); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

func (m *redfish) driveAmong(collection link) (*drive, error) {
	slots, err := members(m.client, collection)
	for _, slot := range slots {
		found, _, err := get[drive](m.client, slot.Path)
		if err != nil {
			return nil, err
		}
		if slices.Contains(found.MediaTypes, "CD") || slices.Contains(found.MediaTypes, "DVD") {
			m.drivePath = slot.Path
			return found, nil
		}
	}
	return nil, err
}

func (m *redfish) State() (state State, err error) {
	fresh, _, err := get[system](m.client, m.path)
	if err != nil {
		return state, err
	}
	// A machine that is on its way off is not ready to be turned on.
	if m.system, state.On = fresh, fresh.PowerState != "Off"; !m.access.VirtualMedia {
		return state, nil
	}
	slot, err := m.drive()
	// An empty slot may keep the name of its last image.
	if state.Drive = slot != nil && err == nil; state.Drive && slot.Inserted {
		state.Media = cmp.Or(slot.Image, "an unnamed image")
	}
	return state, err
}

func (m *redfish) Serials() (serials []string, _ error) {
	// Dell keeps the serial number that the host reports under SKU.
	for _, serial := range []string{m.system.SerialNumber, m.system.SKU} {
		if serial = usertext.Printable(strings.TrimSpace(serial), 64); serial != "" {
			serials = append(serials, serial)
		}
	}
	return serials, nil
}

func (m *redfish) Identity() (Identity, error) {
	identity := Identity{UUID: strings.ToLower(usertext.Printable(m.system.UUID, 36))}
	identity.Serials, _ = m.Serials() // It asks for nothing.
	cards, err := members(m.client, m.system.EthernetInterfaces)
	var up, others []string
	for _, path := range cards {
		card, _, err := get[struct {
			PermanentMACAddress, MACAddress, LinkStatus, EthernetInterfaceType string
			Links                                                              struct{ HostInterface link }
		}](m.client, path.Path)
		if err != nil {
			return identity, err
		}
		mac, notMAC := net.ParseMAC(cmp.Or(card.PermanentMACAddress, card.MACAddress))
		switch {
		case notMAC != nil || strings.Trim(mac.String(), "0:") == "" || card.EthernetInterfaceType == "Virtual" || card.Links.HostInterface.Path != "":
		case slices.Contains(up, mac.String()) || slices.Contains(others, mac.String()):
		case card.LinkStatus == "LinkUp":
			up = append(up, mac.String())
		default:
			others = append(others, mac.String())
		}
	}
	identity.MACs = append(up, others...)
	return identity, err
}

func (m *redfish) Eject() error {
	const what = "eject its virtual media"
	slot, err := m.drive()
	switch {
	case err != nil || slot == nil || !slot.Inserted:
		return err // Ejecting an empty slot is an error on many BMCs.
	case slot.Actions.Eject.Target == "":
		return m.patch(what, m.drivePath, `{"Image":null,"Inserted":false}`)
	}
	return m.post(what, slot.Actions.Eject.Target, "{}")
}

func (m *redfish) Insert(url string) error {
	const what = "mount the image"
	slot, err := m.drive()
	switch {
	case err != nil:
		return err
	case slot == nil:
		return fmt.Errorf("the BMC %s has no virtual CD drive; check its licence, or use the scheme redfish and network boot", m.access.Host)
	case slot.Inserted && slot.Image == url:
		return nil
	}
	if err := m.Eject(); err != nil {
		return err
	}
	image, _ := json.Marshal(url) // A string always marshals.
	if slot.Actions.Insert.Target == "" {
		return m.patch(what, m.drivePath, fmt.Sprintf(`{"Image":%s,"Inserted":true}`, image))
	}
	// Inserted and WriteProtected default to true, and some BMCs refuse to be told so.
	// Others insist on one or both of these, and name them in their refusal.
	scheme, _, _ := strings.Cut(url, ":")
	untold := map[string]string{"TransferProtocolType": strings.ToUpper(scheme), "TransferMethod": "Stream"}
	for fields, sent := fmt.Sprintf(`"Image":%s`, image), ""; fields != sent; {
		sent, err = fields, m.post(what, slot.Actions.Insert.Target, "{"+fields+"}")
		answer, _ := errors.AsType[refusal](err)
		for name, value := range untold {
			if strings.Contains(answer.body, name) {
				fields += fmt.Sprintf(",%q:%q", name, value)
				delete(untold, name)
			}
		}
	}
	return err
}

func (m *redfish) BootOnce(device Device, mode string) error {
	// Supermicro's virtual drive is on USB, but for one model. Choosing Cd there is accepted, and boots the disk.
	if device == CD && strings.EqualFold(m.system.Manufacturer, "Supermicro") && !strings.EqualFold(m.system.Model, "ARS-111GL-NHR") && slices.Contains(m.system.Boot.Targets, "UsbCd") {
		device = "UsbCd"
	}
	change := fmt.Sprintf(`"BootSourceOverrideTarget":%q,"BootSourceOverrideEnabled":"Once"`, device)
	// Sending the mode that it already has makes some BMCs start a job in the firmware.
	if current := m.system.Boot.BootSourceOverrideMode; mode != "" && current != "" && current != mode {
		change += fmt.Sprintf(`,"BootSourceOverrideMode":%q`, mode)
	}
	const what = "set the next boot device"
	change = `{"Boot":{` + change + `}}`
	err := m.patch(what, m.path, change)
	// Some take it only among the settings that wait for the next reset.
	if pending := m.system.Settings.SettingsObject.Path; statusOf(err) != 0 && pending != "" && m.patch(what, pending, change) == nil {
		return nil
	}
	return err
}

func (m *redfish) Set(power Power) error {
	kinds := map[Power][]string{On: {"On", "ForceOn"}, Off: {"ForceOff"}, Shutdown: {"GracefulShutdown", "PushPowerButton", "ForceOff"}, Reset: {"ForceRestart", "PowerCycle", "GracefulRestart"}}[power]
	reset := m.system.Actions.Reset
	chosen := max(slices.IndexFunc(kinds, func(kind string) bool { return slices.Contains(reset.ResetTypes, kind) }), 0)
	return m.post("change the power ("+kinds[chosen]+")", reset.Target, fmt.Sprintf(`{"ResetType":%q}`, kinds[chosen]))
}
