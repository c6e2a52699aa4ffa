package bmc

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rackwake/rackwake/internal/usertext"
)

var drivers = []string{"redfish", "redfish-virtualmedia", "idrac-redfish", "idrac-virtualmedia", "ilo5-redfish", "ilo5-virtualmedia", "ipmi"}

var privileges = []string{"CALLBACK", "USER", "OPERATOR", "ADMINISTRATOR"}

// Address is where a BMC is, and how it boots its machine.
type Address struct {
	IPMI bool
	// VirtualMedia is false for a machine that boots from the network.
	VirtualMedia bool
	// Host is host:port for IPMI, and a URL with no path for Redfish.
	Host string
	// System is the Redfish path of the machine. Empty means the BMC's only one.
	System string
	// Privilege is the level that IPMI asks for. Empty means an administrator's.
	Privilege string
}

// ParseAddress reads one of Metal3's addresses. With no scheme it is IPMI, as there.
func ParseAddress(text string) (Address, error) {
	text = strings.TrimSpace(text)
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "ipmi://" + text
	}
	parsed, err := url.Parse(text)
	switch {
	case strings.Contains(text, "@"):
		return Address{}, errors.New("it holds a user name; put the credentials in their Secret")
	case err != nil || strings.Trim(parsed.Hostname(), ".") == "" || strings.HasPrefix(parsed.Host, "-") || parsed.RawQuery != "" && parsed.Scheme != "ipmi":
		return Address{}, fmt.Errorf("%q is not like redfish-virtualmedia://192.0.2.1 or ipmi://192.0.2.1:623; correct it", usertext.Printable(text, 200))
	}
	driver, transport, _ := strings.Cut(parsed.Scheme, "+")
	port, notPort := strconv.ParseUint(cmp.Or(parsed.Port(), "1"), 10, 16)
	privilege := strings.TrimPrefix(strings.ToUpper(parsed.RawQuery), "PRIVILEGELEVEL=")
	system := strings.TrimRight(parsed.EscapedPath(), "/")
	switch {
	case !slices.Contains(drivers, driver) || transport != "" && (driver == "ipmi" || transport != "http" && transport != "https"):
		return Address{}, fmt.Errorf("the scheme %q is not known; use one of %s, for Redfish with +http or +https if need be", parsed.Scheme, strings.Join(drivers, ", "))
	case strings.HasSuffix(parsed.Host, ":") || notPort != nil || port == 0:
		return Address{}, fmt.Errorf("%q has a colon and no valid port; add the port or remove the colon", parsed.Host)
	case parsed.RawQuery != "" && !slices.Contains(privileges, privilege):
		return Address{}, fmt.Errorf("%q is not privilegelevel= and one of %s; correct it", usertext.Printable(parsed.RawQuery, 100), strings.Join(privileges, ", "))
	case driver == "ipmi":
		return Address{IPMI: true, Host: net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "623")), Privilege: privilege}, nil
	case system == "/redfish/v1" || system == "/redfish/v1/Systems":
		system = ""
	case strings.Contains(system, "/Managers") || strings.Contains(system, "/Chassis"):
		return Address{}, fmt.Errorf("the path %s is not a machine's; give one under /redfish/v1/Systems, or none", usertext.Printable(system, 200))
	}
	return Address{VirtualMedia: strings.HasSuffix(driver, "virtualmedia"), Host: cmp.Or(transport, "https") + "://" + parsed.Host, System: system}, nil
}
