package bmc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"strings"

	"github.com/rackwake/rackwake/internal/usertext"
)

var (
	ipmiRefusal = regexp.MustCompile(`(?i)RAKP 2 HMAC is invalid|unauthorized name|invalid (user )?name|invalid role|invalid integrity check`)
	ipmiSilence = regexp.MustCompile(`(?i)unable to establish|no response|timeout`)
	// ipmitool resends a command, so an answer such as "Node busy" may follow one that took effect. These cannot.
	ipmiDeclined = regexp.MustCompile(`(?i)unable to establish|failed: (insufficient privilege|invalid command|invalid data field)`)
	ipmiSerial   = regexp.MustCompile(`(?m)^ *(?:Product|Board|Chassis) Serial *: *(\S.*)$`)
	ipmiGUID     = regexp.MustCompile(`(?m)^System GUID *: *([0-9a-fA-F-]{36})`)
)

type ipmi struct {
	ctx    context.Context
	access Access
}

func (m *ipmi) run(words ...string) (string, error) {
	ctx, cancel := context.WithTimeout(m.ctx, Timeout)
	defer cancel()
	host, port, _ := net.SplitHostPort(m.access.Host) // ParseAddress made it.
	level := cmp.Or(m.access.Privilege, "ADMINISTRATOR")
	// -v is what makes ipmitool say that the password was wrong, and -E takes that from the environment.
	command := exec.CommandContext(ctx, "ipmitool", append([]string{"-I", "lanplus", "-H", host, "-p", port, "-U", m.access.Username, "-L", level, "-E", "-v", "-N", "2", "-R", "2"}, words...)...)
	var complaints strings.Builder
	command.Env, command.Stderr = []string{"IPMI_PASSWORD=" + m.access.Password}, &complaints
	out, err := command.Output()
	lines := strings.Split(strings.TrimSpace(complaints.String()), "\n")
	switch {
	case err == nil:
		return string(out), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("IPMI needs the program ipmitool; install it on the hub")
	case ipmiRefusal.MatchString(string(out) + complaints.String()):
		return "", ErrCredentials
	}
	err = Unreachable{fmt.Errorf("the BMC %s did not do %q (%s); check its address, and that IPMI over LAN is on", m.access.Host, strings.Join(words, " "), usertext.Printable(lines[len(lines)-1], 200))}
	if ipmiDeclined.MatchString(complaints.String()) {
		err = noEffect{err}
	}
	return "", err
}

func (m *ipmi) State() (State, error) {
	out, err := m.run("chassis", "power", "status")
	return State{On: strings.Contains(out, "Power is on")}, err
}

// optional takes what there is: many BMCs have no FRU data or no GUID. Silence is not the same as having none.
func (m *ipmi) optional(words ...string) (string, error) {
	output, err := m.run(words...)
	if err != nil && ipmiSilence.MatchString(err.Error()) {
		return "", err
	}
	return output, m.ctx.Err()
}

func (m *ipmi) Serials() (serials []string, _ error) {
	fru, err := m.optional("fru", "print", "0")
	for _, match := range ipmiSerial.FindAllStringSubmatch(fru, 3) {
		serials = append(serials, usertext.Printable(strings.TrimSpace(match[1]), 64))
	}
	return serials, err
}

func (m *ipmi) Identity() (identity Identity, err error) {
	if identity.Serials, err = m.Serials(); err != nil {
		return identity, err
	}
	guid, err := m.optional("mc", "guid")
	if match := ipmiGUID.FindStringSubmatch(guid); match != nil {
		identity.UUID = strings.ToLower(match[1])
	}
	return identity, err
}

func (m *ipmi) Insert(string) error { return errors.New("IPMI has no virtual media") }

func (m *ipmi) Eject() error { return nil }

func (m *ipmi) BootOnce(device Device, mode string) error {
	words := []string{"chassis", "bootdev", map[Device]string{CD: "cdrom", Network: "pxe", Disk: "disk"}[device]}
	// IPMI cannot leave the mode alone, and Metal3's default is UEFI.
	if mode != "Legacy" {
		words = append(words, "options=efiboot")
	}
	_, err := m.run(words...)
	return err
}

func (m *ipmi) Set(power Power) error {
	_, err := m.run("chassis", "power", map[Power]string{On: "on", Off: "off", Shutdown: "soft", Reset: "reset"}[power])
	return err
}

func (m *ipmi) Close() {}
