package netconfig_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/netconfig"
)

var cards = []netconfig.NIC{{Name: "eth0", MAC: "52:54:00:aa:00:0a"}, {Name: "eth1", MAC: "52:54:00:aa:00:0b"}}

const clean = `
interfaces:
- name: bond0
  type: bond
  state: up
  mtu: 9000
  link-aggregation: {mode: active-backup, options: {miimon: 140, primary: eth1}, port: [eth0, eth1]}
- name: bond0.120
  type: vlan
  vlan: {base-iface: bond0, id: 120}
  ipv4: {enabled: true, dhcp: false, address: [{ip: 192.0.2.10, prefix-length: 24}]}
  ipv6: {enabled: true, address: [{ip: "2001:db8::10", prefix-length: 64}]}
routes:
  config:
  - {destination: 0.0.0.0/0, next-hop-address: 192.0.2.1, next-hop-interface: bond0.120}
dns-resolver:
  config: {server: [192.0.2.2], search: [lab.example.com]}
`

// everything uses each setting that the clean document does not.
const everything = `
interfaces:
- name: eno1
  mac-address: 02:00:00:00:00:01
  ipv4: {dhcp: true, auto-dns: false, auto-gateway: false, auto-route-metric: 70, address: [{ip: 203.0.113.7, prefix-length: 32}]}
  ipv6: {dhcp: true, autoconf: true, auto-routes: false}
- {name: eno2, state: down}
- {name: eno3, ipv6: {dhcp: true}}
- {name: eno4, ipv6: {enabled: true}}
- {name: storage, identifier: mac-address, mac-address: "52:54:00:AA:00:0C", mtu: 9000}
- name: lacp
  link-aggregation:
    mode: 4
    options: {lacp_rate: 1, ad_select: count, min_links: 1, xmit_hash_policy: layer2+3, updelay: 200, downdelay: 300, all_slaves_active: delivered, resend_igmp: 3}
    port: [eth0, eth1]
- name: backup
  link-aggregation:
    mode: active-backup
    options: {arp_interval: 500, arp_ip_target: "192.0.2.1,192.0.2.2", arp_validate: all, arp_all_targets: all, fail_over_mac: active, primary_reselect: failure}
    port: [eno5, eno6]
- {name: spread, link-aggregation: {mode: balance-rr, options: {packets_per_slave: 4, lp_interval: 2, num_grat_arp: 2}, port: [eno7]}}
- name: br0
  type: linux-bridge
  bridge:
    options: {mac-ageing-time: 77, stp: {forward-delay: 9, hello-time: 3, max-age: 12, priority: 4096}}
    port: [{name: lacp, stp-path-cost: 55, stp-priority: 7}, eno8]
  ipv4: {address: [{ip: 198.51.100.7, prefix-length: 32}]}
routes:
  config:
  - {destination: 198.51.100.1, next-hop-interface: br0}
  - {destination: 0.0.0.0/0, next-hop-address: 198.51.100.1, next-hop-interface: br0, metric: 50, table-id: 200}
  - {destination: "::/0", next-hop-address: "fe80::1", next-hop-interface: eno4}
dns-resolver: {config: {server: ["2001:db8::2", 192.0.2.2], search: [a.example, b.example]}}
`

func parse(t testing.TB, document string, nics ...netconfig.NIC) *netconfig.Host {
	t.Helper()
	if nics == nil {
		nics = cards
	}
	host, err := netconfig.Parse([]byte(document), nics)
	must.Succeed(t, err)
	return host
}

func TestModel(t *testing.T) {
	got, err := json.Marshal(parse(t, clean))
	must.Succeed(t, err)
	const want = `{"nics":[{"name":"eth0","mac":"52:54:00:aa:00:0a"},{"name":"eth1","mac":"52:54:00:aa:00:0b"}],"interfaces":[` +
		`{"name":"bond0","type":"bond","mtu":9000,"options":{"miimon":"140","mode":"active-backup","primary":"eth1"}},` +
		`{"name":"bond0.120","type":"vlan","parent":"bond0","vlanID":120,"ipv4":{"enabled":true,"addresses":["192.0.2.10/24"]},"ipv6":{"enabled":true,"addresses":["2001:db8::10/64"]}},` +
		`{"name":"eth0","type":"ethernet","mac":"52:54:00:aa:00:0a","controller":"bond0"},{"name":"eth1","type":"ethernet","mac":"52:54:00:aa:00:0b","controller":"bond0"}],` +
		`"routes":[{"to":"0.0.0.0/0","via":"192.0.2.1","dev":"bond0.120","table":254}],"dns":{"servers":["192.0.2.2"],"search":["lab.example.com"]}}`
	if string(got) != want {
		t.Errorf("old images read this form:\n got %s\nwant %s", got, want)
	}
}

func TestDocumentsAsPeopleWriteThemReadLikeCleanOnes(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := parse(t, clean)
	for name, document := range map[string]string{
		"CRLF and a BOM":     "\ufeff" + with("\n", "\r\n"),
		"quoted numbers":     with("9000", `"9000"`, "140", `"140"`, "id: 120", `id: '120'`, ": 24", `: "24"`, "true", `"True"`),
		"several documents":  "---\n" + with("routes:", "---\nroutes:", "dns-resolver:", "---\n# nothing\n---\ndns-resolver:"),
		"slaves":             with("port:", "slaves:"),
		"ports":              with("port:", "ports:"),
		"a numbered mode":    with("active-backup", "1"),
		"no dhcp or type":    with(" dhcp: false,", "", "  type: bond\n", ""),
		"other spellings":    with("2001:db8::10", "2001:DB8:0:0::10", "ip: 192.0.2.10, prefix-length: 24", "ip: 192.0.2.10/24", "lab.example.com", "Lab.Example.com."),
		"a lone server":      with("[192.0.2.2]", "192.0.2.2"),
		"defaults spelt out": with("bond0.120}", "bond0.120, table-id: 254, metric: -1}", "miimon: 140", "miimon: 140, use_carrier: true", "routes:", "route-rules: {config: []}\nroutes:"),
		"an anchor":          with("ipv4: {enabled: true,", "ipv4: {<<: &on {enabled: true},", "ipv6: {enabled: true,", "ipv6: {<<: *on,"),
		"an absent leftover": with("routes:", "- {name: old0, type: ovs-bridge, state: absent}\nroutes:"),
	} {
		if document == clean {
			t.Fatalf("%s changes nothing", name)
		}
		if got := parse(t, document); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
	got := parse(t, clean, netconfig.NIC{Name: "eth1 ", MAC: "52-54-00-AA-00-0B"}, netconfig.NIC{Name: "eth0", MAC: "52:54:00:AA:00:0A\n"})
	if !reflect.DeepEqual(got, want) {
		t.Errorf("other spellings of the MACs give %+v", got)
	}
}

func TestMistakesNameTheirField(t *testing.T) {
	for _, c := range []struct{ old, new, field, problem string }{
		{"[eth0, eth1]", "[eth1, eth9]", "interfaces[0].link-aggregation.port[1]", "no interface eth9"},
		{"[eth0, eth1]", "[eth1, bond0.120]", "interfaces[0].link-aggregation.port[1]", "has addresses"},
		{"[eth0, eth1]", "[eth1, bond0]", "interfaces[1].vlan.base-iface", "put the VLAN on the bond"},
		{", port: [eth0, eth1]", "", "interfaces[0].link-aggregation.port", "has no port"},
		{"port: [eth0, eth1]", "port: [eth1], slaves: [eth0]", "interfaces[0].link-aggregation.slaves", "keep one"},
		{"active-backup", "failover", "interfaces[0].link-aggregation.mode", "not one of"},
		{"primary: eth1", "primary: eno9", "interfaces[0].link-aggregation.options.primary", "not a port"},
		{"miimon: 140", "mimon: 140", "interfaces[0].link-aggregation.options.mimon", "not supported"},
		{"miimon: 140", "miimon: 1, arp_interval: 1", "interfaces[0].link-aggregation.options", "exclude each other"},
		{"mtu: 9000", "mtu: jumbo", "interfaces[0].mtu", "not a whole number"},
		{"mtu: 9000", "mtu: 9000\n  mtu: 1500", "interfaces[0].mtu", "twice"},
		{"mtu: 9000", "mac-address: 01:00:5e:00:00:01", "interfaces[0].mac-address", "multicast"},
		{"type: bond", "type: ovs-bridge", "interfaces[0].type", `"ovs-bridge" is not supported`},
		{"name: bond0\n", "name: \"a\\n[ipv4]\"\n", "interfaces[0].name", "not an interface name"},
		{"bond0.120", "bond0.120-storage", "interfaces[1].name", "longer than the 15"},
		{"name: bond0.120", "name: bond0", "interfaces[1].name", "already configured"},
		{"type: vlan", "type: vlan\n  mtu: 9100", "interfaces[1].mtu", "more than the 9000"},
		{"routes:", "- {name: inner, type: vlan, mtu: 9100, vlan: {base-iface: bond0.120, id: 7}}\nroutes:", "interfaces[2].mtu", "more than the 9000 of bond0"},
		{"base-iface: bond0", "base-iface: bond1", "interfaces[1].vlan.base-iface", "no interface bond1"},
		{"base-iface: bond0", "base-iface: bond0.120", "interfaces[1]", "loop"},
		{"id: 120", "id: 4095", "interfaces[1].vlan.id", "from 1 to 4094"},
		{"192.0.2.10", "192.0.2.300", "interfaces[1].ipv4.address[0].ip", "not an IP address"},
		{"192.0.2.10", "192.0.2.255", "interfaces[1].ipv4.address[0].ip", "broadcast"},
		{`"2001:db8::10"`, "192.0.2.11", "interfaces[1].ipv6.address[0].ip", "not an IPv6 address"},
		{", prefix-length: 24", "", "interfaces[1].ipv4.address[0].prefix-length", "required"},
		{"ipv6: {", "ipv6: {autoconf: true, ", "interfaces[1].ipv6.autoconf", "needs dhcp"},
		{"routes:", "- {name: eth5}\nroutes:", "interfaces[2].name", "which card eth5 is"},
		{"routes:", "- {name: eno1, ethernet: {sr-iov: {total-vfs: 2}}}\nroutes:", "interfaces[2].ethernet.sr-iov", "not supported"},
		{"routes:", "- {name: eno1, ipv4: {address: [{ip: 192.0.2.10/25}]}}\nroutes:", "interfaces[2].ipv4.address", "already an address of bond0.120"},
		{"routes:", "- {name: br0, bridge: {options: {port: [eno1]}}}\nroutes:", "interfaces[2].bridge.options.port", "indent it less"},
		{"192.0.2.1,", "192.0.3.1,", "routes.config[0].next-hop-address", "outside the subnets"},
		{"192.0.2.1,", "192.0.2.10,", "routes.config[0].next-hop-address", "own address"},
		{"interface: bond0.120", "interface: eth0", "routes.config[0].next-hop-interface", "is a port"},
		{"interface: bond0.120", "interface: eno7", "routes.config[0].next-hop-interface", "no interface eno7"},
		{"0.0.0.0/0", "default", "routes.config[0].destination", "0.0.0.0/0"},
		{"lab.example.com", `"a;b"`, "dns-resolver.config.search[0]", "not a domain name"},
		{"dns-resolver:", "route-rules: {config: [{ip-from: 192.0.2.0/24}]}\ndns-resolver:", "route-rules.config", "not supported"},
		{clean, "", "interfaces", "no interface"},
		{clean, "a: [", "", "not valid YAML"},
		{clean, "#" + strings.Repeat(" ", netconfig.MaxDocumentBytes), "", "the limit is"},
	} {
		_, err := netconfig.Parse([]byte(strings.ReplaceAll(clean, c.old, c.new)), cards)
		field := strings.TrimSuffix("spec.config."+c.field, ".")
		if mistake, ok := errors.AsType[*netconfig.FieldError](err); !ok || mistake.Field != field || !strings.Contains(mistake.Problem, c.problem) {
			t.Errorf("%.40q: got %v, want %s: …%s…", c.new, err, field, c.problem)
		}
	}
	for want, nics := range map[string][]netconfig.NIC{
		"spec.interfaces[0].macAddress: \"\" is not a MAC": {{Name: "eth0"}},
		"spec.interfaces[1].macAddress: 52:54":             {cards[0], {Name: "eth1", MAC: strings.ToUpper(cards[0].MAC)}},
		"spec.interfaces[1].name: the name eth0":           {cards[0], {Name: "eth0", MAC: cards[1].MAC}},
		"spec.interfaces: list at least one":               nil,
	} {
		if _, err := netconfig.Parse([]byte("interfaces: [{name: eno1}]"), nics); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s…", err, want)
		}
	}
}

func TestDoubtfulSettingsAreAcceptedAndNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"miimon: 140", "lacp_rate: fast", "options.lacp_rate: it has no effect"},
		{"ipv6: {enabled: true", "ipv6: {enabled: false", "ipv6.enabled: it is false"},
		{"routes:\n  config:\n  - {destination: 0.0.0.0/0, next-hop-address: 192.0.2.1", "- {name: eno1, ipv4: {address: [{ip: 10.0.0.5/8}]}}\nroutes:\n  config:\n  - {destination: 0.0.0.0/0, next-hop-address: 10.0.0.1", "is in the subnet of eno1"},
	} {
		if warnings := parse(t, strings.Replace(clean, c[0], c[1], 1)).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], c[2]) {
			t.Errorf("got %q, want …%s…", warnings, c[2])
		}
	}
}

func TestCardsThatAreNotListed(t *testing.T) {
	host := parse(t, `
interfaces:
- {name: uplink-to-the-first-switch, identifier: mac-address, mac-address: "52:54:00:AA:00:0A"}
- {name: uplink.2507, type: vlan, vlan: {base-iface: uplink-to-the-first-switch, id: 2507}}
- {name: eth7.5, type: vlan, vlan: {base-iface: eth7, id: 5}}`)
	var got []string
	for _, i := range host.Active() {
		got = append(got, i.Name+"="+i.MAC)
	}
	if want := "[uplink-to-the-first-switch=52:54:00:aa:00:0a uplink.2507= eth7= eth7.5=]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte(everything))
	f.Add([]byte("interfaces: &a [{<<: *a, name: eno1}]"))
	f.Fuzz(func(t *testing.T, document []byte) {
		host, err := netconfig.Parse(document, cards)
		if err != nil {
			if _, ok := errors.AsType[*netconfig.FieldError](err); !ok || strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Fatalf("not one line that names a field: %q", err)
			}
			return
		}
		for _, file := range host.Keyfiles(nil) {
			if sections := readKeyfile(t, file.Content); sections["connection.id"]+".nmconnection" != file.Name || strings.Contains(file.Name, "/") {
				t.Fatalf("%s holds %s", file.Name, file.Content)
			}
		}
		if !json.Valid(host.CloudInit().Content) {
			t.Fatalf("not JSON: %s", host.CloudInit().Content)
		}
		encoded, err := netconfig.Encode([]*netconfig.Host{host})
		must.Succeed(t, err)
		decoded, err := netconfig.Decode(encoded)
		must.Succeed(t, err)
		if host.Warnings = nil; !reflect.DeepEqual(netconfig.Select(decoded, []string{host.NICs[0].MAC}), host) {
			t.Fatalf("the image would hold %+v for %+v", decoded[0], host)
		}
	})
}
