package netconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackwake/rackwake/internal/usertext"
)

// Limits of one host's document.
const (
	MaxDocumentBytes = 256 << 10
	MaxInterfaces    = 256
)

var (
	namePattern   = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)
	domainPattern = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]{0,252}$`)
)

// parser builds a Host, and remembers where each part was written.
type parser struct {
	*reading
	host *Host
	// anyName is set when cards go by their real names, whatever those look like.
	anyName    bool
	places     map[string]string
	absent     map[string]bool
	ports      []port
	routePaths []string
	dnsPath    string
}

// port says that an interface belongs to a bond or a bridge.
type port struct {
	name, controller, path string
	options                map[string]string
}

// Parse reads an NMStateConfig: its spec.config, as YAML or JSON, and its
// spec.interfaces. A mistake is a *FieldError.
func Parse(config []byte, interfaces []NIC) (*Host, error) {
	p := newParser()
	for n, nic := range interfaces {
		path := fmt.Sprintf("spec.interfaces[%d]", n)
		mac, err := CanonicalMAC(nic.MAC)
		if err != nil {
			p.fail(path+".macAddress", "%v", err)
		}
		p.addNIC(NIC{Name: p.checkName(strings.TrimSpace(nic.Name), path+".name"), MAC: mac}, path+".name", path+".macAddress")
	}
	p.read(config, "spec.config")
	if len(p.host.NICs) == 0 {
		p.fail("spec.interfaces", "list at least one card's name and macAddress, by which the host is known")
	}
	return p.result()
}

// ParseBare reads an nmstate document that names cards by their real names.
// The result applies to whichever host gets it.
func ParseBare(document []byte) (*Host, error) {
	p := newParser()
	p.anyName = true
	p.read(document, "nmstate")
	p.host.NICs = nil
	return p.result()
}

func newParser() *parser {
	return &parser{reading: &reading{}, host: &Host{}, places: map[string]string{}, absent: map[string]bool{}}
}

func (p *parser) result() (*Host, error) {
	if p.err != nil {
		return nil, p.err
	}
	slices.SortFunc(p.host.NICs, func(a, b NIC) int { return strings.Compare(a.MAC, b.MAC) })
	p.host.Warnings = p.warnings
	return p.host, nil
}

func (p *parser) checkName(name, path string) string {
	if !namePattern.MatchString(name) {
		p.fail(path, "%s is not an interface name: use letters, digits, dots, dashes and underscores", quote(name))
	}
	return name
}

func (p *parser) name(v value) string { return p.checkName(v.required().text(), v.path) }

func (p *parser) addNIC(nic NIC, namePath, macPath string) {
	for _, other := range p.host.NICs {
		if other.Name == nic.Name {
			p.fail(namePath, "the name %s is already given to %s", nic.Name, other.MAC)
		} else if other.MAC == nic.MAC {
			p.fail(macPath, "%s is already the address of %s", nic.MAC, other.Name)
		}
	}
	if len(p.host.NICs) == MaxInterfaces {
		p.fail(namePath, "a host may have at most %d cards", MaxInterfaces)
		return
	}
	p.host.NICs = append(p.host.NICs, nic)
}

func (p *parser) read(document []byte, path string) {
	if len(document) > MaxDocumentBytes {
		p.fail(path, "it has %d bytes, and the limit is %d", len(document), MaxDocumentBytes)
		return
	}
	decoder := yaml.NewDecoder(bytes.NewReader(usertext.Clean(document)))
	for p.err == nil {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			p.fail(path, "it is not valid YAML: %s", usertext.Printable(strings.TrimPrefix(err.Error(), "yaml: "), 200))
		} else if len(root.Content) > 0 {
			p.readDocument(value{reading: p.reading, path: path}.child(root.Content[0], path).object())
		}
	}
	if len(p.host.Interfaces) == 0 {
		p.fail(path+".interfaces", "it configures no interface")
	}
	if p.err == nil {
		p.connect()
	}
}

func (p *parser) readDocument(document object) {
	for _, item := range document.take("interfaces").list() {
		p.readInterface(item.object())
	}
	routes := document.take("routes").object()
	for _, item := range routes.take("config").list() {
		p.readRoute(item.object())
	}
	resolver := document.take("dns-resolver").object()
	p.readDNS(resolver.take("config").object())
	rules := document.take("route-rules").object()
	// These come with the output of "nmstatectl show".
	routes.ignore("running")
	resolver.ignore("running")
	document.ignore("description")
	for _, o := range []object{routes, resolver, rules, document} {
		o.done()
	}
}

func (p *parser) readRoute(o object) {
	if state := o.take("state"); state.present() {
		state.only("absent")
		return
	}
	destination := o.take("destination").required()
	route := Route{
		Gateway:   o.take("next-hop-address").address(),
		Interface: p.name(o.take("next-hop-interface")),
		// To nmstate, -1 and table 0 mean the default.
		Metric: max(o.take("metric").number(-1, math.MaxInt32), 0),
		Table:  cmp.Or(o.take("table-id").number(0, math.MaxInt32), MainTable),
	}
	prefix, err := netip.ParsePrefix(destination.text())
	if addr, addrErr := netip.ParseAddr(destination.text()); addrErr == nil && !addr.IsUnspecified() {
		prefix, err = addr.Prefix(addr.BitLen())
	}
	if err != nil || prefix.Addr().Is4In6() {
		destination.reject("%s is not a network such as 192.0.2.0/24; the default route is 0.0.0.0/0 or ::/0", destination.quoted())
	}
	route.Destination = prefix.Masked()
	if route.Gateway.IsUnspecified() {
		route.Gateway = netip.Addr{}
	}
	o.done()
	if !slices.Contains(p.host.Routes, route) {
		p.host.Routes, p.routePaths = append(p.host.Routes, route), append(p.routePaths, o.path)
	}
}

func (p *parser) readDNS(o object) {
	dns := &p.host.DNS
	p.dnsPath = o.path
	for _, item := range o.take("server").list() {
		if server := item.address(); !slices.Contains(dns.Servers, server) {
			dns.Servers = append(dns.Servers, server)
		}
	}
	for _, item := range o.take("search").list() {
		domain := strings.TrimSuffix(item.word(), ".")
		if !domainPattern.MatchString(domain) {
			item.reject("%s is not a domain name", item.quoted())
		} else if !slices.Contains(dns.Search, domain) {
			dns.Search = append(dns.Search, domain)
		}
	}
	o.done()
}
