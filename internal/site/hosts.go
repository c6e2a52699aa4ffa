package site

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Host is one row, checked.
type Host struct {
	Row                                         int
	Name, BMC, Username, Password, Role, Serial string
	MAC, MAC2                                   string
	IP                                          netip.Addr
	// Prefix is what follows a slash in the row's address.
	Prefix string
	// Displaced is set if another row had taken the address that follows from the name.
	Displaced bool
}

// Defaults fill what a row leaves out.
type Defaults struct {
	// Scheme goes before a BMC that is only a name or an address.
	Scheme             string
	Username, Password string
}

// Mistakes holds every mistake of a spreadsheet, so that one pass corrects them all.
type Mistakes []string

func (m Mistakes) Error() string {
	return fmt.Sprintf("the spreadsheet has %s:\n  %s", usertext.Count(len(m), "mistake"), strings.Join(m, "\n  "))
}

// Add notes one.
func (m *Mistakes) Add(row int, column, format string, args ...any) {
	*m = append(*m, fmt.Sprintf("row %d, column %s: %s", row, column, usertext.Printable(fmt.Sprintf(format, args...), 400)))
}

// Err returns nil if there is none.
func (m Mistakes) Err() error {
	if len(m) == 0 {
		return nil
	}
	return m
}

// ParseMAC reads a MAC with any separators, or none, and with or without leading zeros.
func ParseMAC(text string) (string, bool) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(":-. ", r) })
	for i := range parts {
		if len(parts) == 6 && len(parts[i]) == 1 {
			parts[i] = "0" + parts[i]
		}
	}
	raw, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(strings.Join(parts, "")), "0x"))
	return net.HardwareAddr(raw).String(), err == nil && len(raw) == 6 && raw[0]&1 == 0 && slices.Max(raw) > 0
}

// Read returns the hosts of a spreadsheet. With Mistakes, it also returns them as far as they could be read.
func Read(data []byte, defaults Defaults) ([]Host, error) {
	rows, err := readRows(data)
	if err == nil && len(rows) == 0 {
		err = errors.New("it has no row under its headers")
	}
	if err != nil {
		return nil, err
	}
	var (
		hosts    []Host
		mistakes Mistakes
		firstRow = map[string]int{}
	)
	for _, r := range rows {
		h, machine := readHost(r, defaults, &mistakes)
		for _, cell := range [][3]string{{"name", "name", h.Name}, {"bmc", "bmc", machine}, {"mac", "mac", h.MAC}, {"mac2", "mac", h.MAC2}, {"serial", "serial", strings.ToLower(h.Serial)}, {"ip", "ip", text(h.IP)}} {
			if earlier, seen := firstRow[cell[1]+cell[2]]; seen && cell[2] != "" {
				mistakes.Add(r.number, cell[0], "%s is also in row %d", r.cells[cell[0]], earlier)
			} else {
				firstRow[cell[1]+cell[2]] = r.number
			}
		}
		hosts = append(hosts, h)
	}
	return hosts, mistakes.Err()
}

func text(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}

// readHost also returns the machine's address in one spelling.
func readHost(r row, defaults Defaults, mistakes *Mistakes) (h Host, machine string) {
	cell := r.cells
	h = Host{
		Row: r.number, Name: strings.ToLower(cell["name"]), BMC: cell["bmc"], Role: strings.ToLower(cell["role"]), Serial: cell["serial"],
		Username: cmp.Or(cell["username"], defaults.Username), Password: cmp.Or(cell["password"], defaults.Password),
	}
	if len(h.Name) > 63 || len(validation.IsDNS1123Subdomain(h.Name)) > 0 || h.Name == "localhost" {
		mistakes.Add(r.number, "name", "%q is not a host name; use at most 63 letters, digits, dashes and dots", cell["name"])
	}
	if address, err := netip.ParseAddr(h.BMC); err == nil && address.Is6() {
		h.BMC = "[" + h.BMC + "]"
	}
	// People paste the address of the BMC's web page.
	if scheme, rest, found := strings.Cut(h.BMC, "://"); !found {
		h.BMC = defaults.Scheme + "://" + h.BMC
	} else if scheme = strings.ToLower(scheme); scheme == "https" || scheme == "http" {
		h.BMC = defaults.Scheme + "+" + scheme + "://" + rest
	}
	if address, err := bmc.ParseAddress(h.BMC); cell["bmc"] == "" {
		mistakes.Add(r.number, "bmc", "it is empty; give the BMC's name or address")
	} else if err != nil {
		mistakes.Add(r.number, "bmc", "%v", err)
	} else {
		machine = strings.ToLower(address.Host) + address.System
	}
	if h.Username == "" {
		mistakes.Add(r.number, "username", "it is empty; fill it in, or give --username")
	}
	if h.Password == "" {
		mistakes.Add(r.number, "password", "it is empty; fill it in, or give --password-file")
	}
	if r.overlong && cell["password"] != "" {
		mistakes.Add(r.number, "password", "the row has more cells than the header, so the password may be cut; put it in quotes, or give the last column a header")
	}
	for i, field := range []*string{&h.MAC, &h.MAC2} {
		column := []string{"mac", "mac2"}[i]
		if mac, ok := ParseMAC(cell[column]); ok {
			*field = mac
		} else if cell[column] != "" {
			mistakes.Add(r.number, column, "%q is not a card's MAC address; if the spreadsheet made a number of it, format the column as text", cell[column])
		}
	}
	if address, prefix, _ := strings.Cut(cell["ip"], "/"); address != "" {
		var err error
		h.Prefix = strings.TrimSpace(prefix)
		if h.IP, err = netip.ParseAddr(address); err != nil {
			mistakes.Add(r.number, "ip", "%q is not an IP address", cell["ip"])
		}
	}
	if !slices.Contains([]string{"", "worker", "master", "arbiter", "auto-assign"}, h.Role) {
		mistakes.Add(r.number, "role", "%q is not worker, master, arbiter or auto-assign", cell["role"])
	}
	return h, machine
}
