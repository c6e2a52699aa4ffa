package bmc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/usertext"
)

var (
	ipmiRefusal = regexp.MustCompile(`(?i)RAKP 2 HMAC is invalid|unauthorized name|invalid (user )?name|invalid role|invalid integrity check`)
	ipmiSilence = regexp.MustCompile(`(?i)unable to establish|no response|timeout|node busy`)
	// ipmiUnread is how "fru print" tells of a BMC that could not answer, on either stream and at times with the exit code 0.
	ipmiUnread = regexp.MustCompile(`(?mi)device not present \((no response|node busy)\)|^FRU Read failed(: node busy)?$`)
	// ipmiCause finds the line that says why. The last often only says that the session failed.
	ipmiCause = regexp.MustCompile(`(?m)^.*(` + suiteRefusal + `|indicates an error|Set Session Privilege Level to \w+ failed|Set Chassis Boot Parameter [45] failed).*$`)
	// ipmitool resends a command, so an answer such as "Node busy" may follow one that took effect. These cannot.
	ipmiDeclined     = regexp.MustCompile(`(?i)unable to establish|failed: (insufficient privilege|invalid command|invalid data field)`)
	ipmiSuiteUnknown = regexp.MustCompile(`cipher|algorithm`)
	ipmiSerial       = regexp.MustCompile(`(?m)^ *(?:Product|Board|Chassis) Serial *: *(\S.*)$`)
	ipmiGUID         = regexp.MustCompile(`(?m)^System GUID *: *([0-9a-fA-F-]{36})`)
)

// suiteRefusal comes before the user is named, so it says nothing of the password, and another try locks no account.
const suiteRefusal = "Error in open session response"

// ipmiSuites are tried in turn: ipmitool's own choice, then the two that encrypt. A BMC may list a suite that it does not allow.
var ipmiSuites = [][]string{nil, {"-C", "17"}, {"-C", "3"}}

type ipmi struct {
	ctx    context.Context
	access Access
	suite  int
}

func (m *ipmi) execute(ctx context.Context, words []string) (out []byte, complaints string, err error) {
	host, port, _ := net.SplitHostPort(m.access.Host) // ParseAddress made it.
	level := cmp.Or(m.access.Privilege, "ADMINISTRATOR")
	// -v is what makes ipmitool say that the password was wrong, and -E takes that from the environment.
	options := []string{"-I", "lanplus", "-H", host, "-p", port, "-U", m.access.Username, "-L", level, "-E", "-v", "-N", "2", "-R", "2"}
	var telling string
	for ; ; m.suite++ {
		command := exec.CommandContext(ctx, "ipmitool", slices.Concat(options, ipmiSuites[m.suite], words)...)
		var stderr strings.Builder
		command.Env, command.Stderr = []string{"IPMI_PASSWORD=" + m.access.Password}, &stderr
		out, err = command.Output()
		if complaints = stderr.String(); err == nil || !strings.Contains(complaints, suiteRefusal) {
			return out, complaints, err
		}
		// The suite that the BMC knows may have been refused for another cause.
		if telling == "" && !ipmiSuiteUnknown.MatchString(ipmiCause.FindString(complaints)) {
			telling = complaints
		}
		if m.suite == len(ipmiSuites)-1 {
			return out, cmp.Or(telling, complaints), err
		}
	}
}

func (m *ipmi) run(words ...string) (string, error) {
	ctx, cancel := context.WithTimeout(m.ctx, Timeout)
	defer cancel()
	out, complaints, err := m.execute(ctx, words)
	said := string(out) + "\n" + complaints
	unread := ipmiUnread.FindString(said)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("IPMI needs the program ipmitool; install it on the hub")
	case err != nil && ctx.Err() != nil:
		complaints += "\ntimeout"
	case unread != "":
		complaints += "\nno response for its serial numbers: " + unread
	// A boot device that was refused also gives the exit code 0.
	case err == nil && (words[1] != "bootdev" || bytes.Contains(out, []byte("Set Boot Device to"))):
		return string(out), nil
	}
	if ipmiRefusal.MatchString(said) && !strings.Contains(said, suiteRefusal) {
		return "", ErrCredentials
	}
	return "", m.failure(strings.Join(words, " "), strings.TrimSpace(complaints))
}

func (m *ipmi) failure(request, complaints string) (err error) {
	causes := slices.Compact([]string{ipmiCause.FindString(complaints), complaints[strings.LastIndex(complaints, "\n")+1:]})
	cause := usertext.Printable(strings.TrimPrefix(strings.Join(causes, "; "), "; "), 300)
	err = fmt.Errorf("the BMC %s did not do %q (%s)", m.access.Host, request, cause)
	if lower := strings.ToLower(cause); strings.Contains(lower, "privilege") || strings.Contains(lower, "role") {
		err = fmt.Errorf("%w; check the account's role, and name it in the address, as with ?privilegelevel=OPERATOR", err)
	} else if ipmiSuiteUnknown.MatchString(cause) {
		err = fmt.Errorf("%w; allow the cipher suite 17 or 3 on the BMC", err)
	} else {
		err = Unreachable{error: fmt.Errorf("%w; check its address, and that IPMI over LAN is on", err)}
	}
	if ipmiDeclined.MatchString(complaints) {
		err = noEffect{err}
	}
	return err
}

func (m *ipmi) State() (State, error) {
	out, err := m.run("chassis", "power", "status")
	return State{On: strings.Contains(out, "Power is on")}, err
}

// optional takes what there is: many BMCs have no FRU data or no GUID. Silence is not the same as having none,
// but a GUID that gets no answer is let go, or such a BMC could never be used.
func (m *ipmi) optional(words ...string) (string, error) {
	output, err := m.run(words...)
	if err != nil && (errors.Is(err, ErrCredentials) || ipmiSilence.MatchString(err.Error())) {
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
