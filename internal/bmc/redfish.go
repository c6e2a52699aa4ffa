package bmc

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/usertext"
)

type action struct {
	Target     string   `json:"target"`
	ResetTypes []string `json:"ResetType@Redfish.AllowableValues"`
	Info       string   `json:"@Redfish.ActionInfo"`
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

// redfish follows links, and assumes no path but the service's root.
type redfish struct {
	*client
	path   string
	system *system
	// drivePaths are those of the CD drives, once they have been found.
	drivePaths []string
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

func (m *redfish) State() (state State, err error) {
	fresh, _, err := get[system](m.client, m.path)
	if err != nil {
		return state, err
	}
	// A machine that is on its way off is not ready to be turned on.
	if m.system, state.On = fresh, fresh.PowerState != "Off"; !m.access.VirtualMedia {
		return state, nil
	}
	drives, err := m.drives()
	if Answered(err) {
		state.DriveFailure, err = err, nil
	}
	// An empty drive may keep the name of its last image.
	if d := loaded(drives); d != nil {
		state.Media = cmp.Or(d.Image, "an unnamed image")
	}
	state.Drive = len(drives) > 0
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

func (m *redfish) BootOnce(device Device, mode string) error {
	// Supermicro's virtual drive is on USB, but for one model. Choosing Cd there is accepted, and boots the disk.
	if device == CD && strings.EqualFold(m.system.Manufacturer, "Supermicro") && !strings.EqualFold(m.system.Model, "ARS-111GL-NHR") && slices.Contains(m.system.Boot.Targets, "UsbCd") {
		device = "UsbCd"
	}
	current := m.system.Boot.BootSourceOverrideMode
	change := fmt.Sprintf(`"BootSourceOverrideTarget":%q,"BootSourceOverrideEnabled":"Once"`, device)
	if current == "" {
		return m.changeBoot(change)
	}
	mode = cmp.Or(mode, current)
	// Being told the mode that they have makes some BMCs start a job in the firmware. Others refuse to go without, or fall back to Legacy.
	if mode == current {
		if err := m.changeBoot(change); statusOf(err) != http.StatusBadRequest && (err != nil || !m.leftMode(mode)) {
			return err
		}
	}
	return m.changeBoot(change + fmt.Sprintf(`,"BootSourceOverrideMode":%q`, mode))
}

func (m *redfish) leftMode(mode string) bool {
	fresh, _, err := get[system](m.client, m.path)
	return err == nil && cmp.Or(fresh.Boot.BootSourceOverrideMode, mode) != mode
}

func (m *redfish) changeBoot(fields string) error {
	const what = "set the next boot device"
	change := `{"Boot":{` + fields + `}}`
	err := m.patch(what, m.path, change)
	// Some take it only among the settings that wait for the next reset.
	if pending := m.system.Settings.SettingsObject.Path; Answered(err) && pending != "" && m.patch(what, pending, change) == nil {
		return nil
	}
	return err
}

func (m *redfish) Set(power Power) error {
	kinds := map[Power][]string{On: {"On", "ForceOn"}, Off: {"ForceOff"}, Shutdown: {"GracefulShutdown", "PushPowerButton", "ForceOff"}, Reset: {"ForceRestart", "PowerCycle", "GracefulRestart"}}[power]
	offered := m.resetTypes()
	chosen := max(slices.IndexFunc(kinds, func(kind string) bool { return slices.Contains(offered, kind) }), 0)
	return m.post("change the power ("+kinds[chosen]+")", m.system.Actions.Reset.Target, fmt.Sprintf(`{"ResetType":%q}`, kinds[chosen]))
}

// resetTypes is empty if the BMC does not tell.
func (m *redfish) resetTypes() []string {
	reset := m.system.Actions.Reset
	if len(reset.ResetTypes) > 0 || reset.Info == "" {
		return reset.ResetTypes
	}
	type parameter struct {
		Name            string
		AllowableValues []string
	}
	if info, _, err := get[struct{ Parameters []parameter }](m.client, reset.Info); err == nil {
		for _, each := range info.Parameters {
			if each.Name == "ResetType" {
				return each.AllowableValues
			}
		}
	}
	return nil
}
