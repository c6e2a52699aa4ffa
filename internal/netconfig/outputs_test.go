package netconfig_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
)

// readKeyfile returns the values by "section.key".
func readKeyfile(t *testing.T, content []byte) map[string]string {
	t.Helper()
	values, section := map[string]string{}, ""
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if key, value, ok := strings.Cut(line, "="); ok && values[section+"."+key] == "" {
			values[section+"."+key] = value
		} else if strings.HasPrefix(line, "[") {
			section = strings.Trim(line, "[]")
		} else if line != "" {
			t.Fatalf("the line %q is malformed or repeated in:\n%s", line, content)
		}
	}
	return values
}

// readKeyfiles returns a folder's profiles by their ID.
func readKeyfiles(t *testing.T, dir string) map[string]map[string]string {
	t.Helper()
	paths, err := filepath.Glob(dir + "/*.nmconnection")
	must.Succeed(t, err)
	profiles := map[string]map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must.Succeed(t, err)
		values := readKeyfile(t, content)
		profiles[values["connection.id"]] = values
	}
	return profiles
}

var numbered = regexp.MustCompile(`^(ipv[46]\.(?:address|route))(\d+)(_options)?$`)

// networkManagerDefaults are values that say nothing.
var networkManagerDefaults = []string{
	"connection.autoconnect=true", "connection.autoconnect-slaves=-1", "bridge.stp=true",
	"ipv4.ignore-auto-dns=false", "ipv4.ignore-auto-routes=false", "ipv4.never-default=false",
	"ipv6.ignore-auto-dns=false", "ipv6.ignore-auto-routes=false", "ipv6.never-default=false",
}

// meaning removes what two writers of one profile may spell differently.
func meaning(profile map[string]string) map[string]string {
	plain := map[string]string{}
	for key, value := range profile {
		value = strings.TrimSuffix(value, ";")
		if match := numbered.FindStringSubmatch(key); match != nil && profile[match[1]+"0"] != "" {
			n, _ := strconv.Atoi(match[2]) // The pattern allows only digits.
			key = match[1] + strconv.Itoa(n+1) + match[3]
		}
		switch {
		case slices.Contains(networkManagerDefaults, key+"="+value), key == "ipv6.addr-gen-mode" && profile["ipv6.method"] == "disabled":
		case key == "ipv6.addr-gen-mode" && value == "0":
			plain[key] = "eui64"
		default:
			plain[key] = strings.TrimPrefix(value, "802-3-")
		}
	}
	return plain
}

func TestKeyfilesMeanWhatNMStatesDo(t *testing.T) {
	inputs, err := filepath.Glob(testenv.ConformanceData(t) + "/nmstate/*/input.yaml")
	if err != nil || len(inputs) == 0 {
		t.Fatalf("no cases (%v)", err)
	}
	named := func(profiles map[string]map[string]string) map[string]map[string]string {
		names, plain := map[string]string{}, map[string]map[string]string{}
		for id, profile := range profiles {
			names[profile["connection.uuid"]] = id
		}
		for id, profile := range profiles {
			plain[id] = meaning(profile)
			for _, key := range []string{"connection.uuid", "connection.master", "vlan.parent"} {
				plain[id][key] = names[profile[key]]
			}
			// The priority is the assisted installer's addition. nmstate 2.2.0 turns on
			// VLAN filtering for every bridge, which would drop tagged frames.
			delete(plain[id], "connection.autoconnect-priority")
			delete(plain[id], "bridge.vlan-filtering")
		}
		return plain
	}
	for _, input := range inputs {
		document, err := os.ReadFile(input)
		must.Succeed(t, err)
		host, err := netconfig.ParseBare(document)
		must.Succeed(t, err)
		ours := map[string]map[string]string{}
		for _, file := range host.Keyfiles(nil) {
			ours[strings.TrimSuffix(file.Name, ".nmconnection")] = readKeyfile(t, file.Content)
		}
		if got, want := named(ours), named(readKeyfiles(t, filepath.Dir(input))); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", input, got, want)
		}
	}
}

func TestPublishedSamplesAreAccepted(t *testing.T) {
	dir := testenv.ConformanceData(t) + "/hosts/samples/"
	paths, err := filepath.Glob(dir + "*.yaml")
	must.Succeed(t, err)
	count := 0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must.Succeed(t, err)
		for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
			var object struct {
				Kind string
				Spec struct {
					Config     map[string]any
					Interfaces []map[string]string
				}
			}
			if decoder.Decode(&object) != nil {
				break
			} else if object.Kind != "NMStateConfig" || object.Spec.Config == nil {
				continue
			}
			var nics []netconfig.NIC
			for _, nic := range object.Spec.Interfaces {
				nics = append(nics, netconfig.NIC{Name: nic["name"], MAC: nic["macAddress"]})
			}
			config, err := json.Marshal(object.Spec.Config)
			must.Succeed(t, err)
			if _, err := netconfig.Parse(config, nics); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			count++
		}
	}
	if count < 4 {
		t.Errorf("only %d samples were found", count)
	}
	bare, err := os.ReadFile(dir + "nmstate-bond-bridge-vlan.yaml")
	must.Succeed(t, err)
	_, err = netconfig.ParseBare(bare)
	must.Succeed(t, err)
}

func TestNetworkManagerDropsNothing(t *testing.T) {
	nmcli := testenv.Tool(t, "nmcli")
	for _, file := range slices.Concat(parse(t, clean).Keyfiles(nil), parse(t, everything).Keyfiles(nil)) {
		command := exec.Command(nmcli, "--offline", "connection", "modify", "connection.lldp", "default")
		command.Stdin = bytes.NewReader(file.Content)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", file.Name, err, output)
		}
		kept := meaning(readKeyfile(t, output))
		for key, value := range meaning(readKeyfile(t, file.Content)) {
			if kept[key] != value {
				t.Errorf("%s: %s=%s became %q", file.Name, key, value, kept[key])
			}
		}
	}
}

func TestPrimaryPortTakesItsRealName(t *testing.T) {
	files := parse(t, clean).Keyfiles([]wire.Interface{
		{Name: "ens1f1", MACAddress: strings.ToUpper(cards[1].MAC)}, {Name: "bond0", MACAddress: cards[1].MAC, Kind: "bond"},
	})
	if got := readKeyfile(t, files[0].Content)["bond.primary"]; got != "ens1f1" {
		t.Errorf("the primary port is %q", got)
	}
}

func TestOnlyOwnCardsWithAnAddressAreLeased(t *testing.T) {
	idle := []wire.Interface{
		{Name: "eno0", MACAddress: "02:00:00:00:00:00", IPv4Addresses: []string{"169.254.3.1/16"}, IPv6Addresses: []string{"fe80::1/64"}},
		{Name: "bmc", MACAddress: "02:00:00:00:00:09", Kind: "usb", IPv4Addresses: []string{"16.1.15.2/30"}},
	}
	leased := netconfig.Leased(&wire.Inventory{Routes: []wire.Route{{Destination: "0.0.0.0/0", Interface: "eno1", Metric: 105}}, Interfaces: append(idle,
		wire.Interface{Name: "eno1", MACAddress: "02:00:00:00:00:01", IPv4Addresses: []string{"10.0.0.5/24"}},
		wire.Interface{Name: "eno2", MACAddress: "02:00:00:00:00:02", IPv6Addresses: []string{"fd00::5/64"}})})
	var got, want map[string]any
	must.Succeed(t, yaml.Unmarshal(leased.CloudInit().Content, &got), yaml.Unmarshal([]byte(`
version: 2
ethernets:
  eno1: {match: {macaddress: "02:00:00:00:00:01"}, dhcp4: true, dhcp6: false, accept-ra: true, link-local: [ipv6], dhcp-identifier: mac, dhcp4-overrides: {route-metric: 105}}
  eno2: {match: {macaddress: "02:00:00:00:00:02"}, dhcp4: false, dhcp6: true, accept-ra: true, link-local: [ipv6], dhcp6-overrides: {route-metric: 101}}`), &want))
	if none := netconfig.Leased(&wire.Inventory{Interfaces: idle}); !reflect.DeepEqual(got, want) || none != nil {
		t.Errorf("the cards give %v, and the idle ones alone %v", got, none)
	}
}

func TestCloudInit(t *testing.T) {
	var got, want map[string]any
	must.Succeed(t, yaml.Unmarshal(parse(t, clean).CloudInit().Content, &got))
	const quiet = "dhcp4: false, dhcp6: false, accept-ra: false"
	must.Succeed(t, yaml.Unmarshal([]byte(`
version: 2
ethernets:
  eth0: {match: {macaddress: "52:54:00:aa:00:0a"}, optional: true, link-local: [], `+quiet+`}
  eth1: {match: {macaddress: "52:54:00:aa:00:0b"}, optional: true, link-local: [], `+quiet+`}
bonds:
  bond0: {interfaces: [eth0, eth1], mtu: 9000, parameters: {mode: active-backup, mii-monitor-interval: 140, primary: eth1}, optional: true, link-local: [], `+quiet+`}
vlans:
  bond0.120: {id: 120, link: bond0, addresses: [192.0.2.10/24, "2001:db8::10/64"], link-local: [ipv6], routes: [{to: 0.0.0.0/0, via: 192.0.2.1}],
    nameservers: {addresses: [192.0.2.2], search: [lab.example.com]}, `+quiet+`}
`), &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

// netplan-generate is netplan's lib/netplan/generate, which the installed system runs on our file.
func TestNetplanTakesEverySetting(t *testing.T) {
	generate, root := testenv.Tool(t, "netplan-generate"), t.TempDir()
	must.Succeed(t, os.MkdirAll(root+"/etc/netplan", 0o755))
	must.Succeed(t, os.WriteFile(root+"/etc/netplan/50.yaml", slices.Concat([]byte(`{"network":`), parse(t, everything).CloudInit().Content, []byte("}")), 0o600))
	if output, err := exec.Command(generate, "--root-dir", root).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	want := map[string][]string{
		"lacp.netdev":     {"Mode=802.3ad", "LACPTransmitRate=fast", "MIIMonitorSec=100ms", "UpDelaySec=200ms", "AllSlavesActive=1", "TransmitHashPolicy=layer2+3"},
		"backup.netdev":   {"ARPIntervalSec=500ms", "ARPIPTargets=192.0.2.1 192.0.2.2", "FailOverMACPolicy=active"},
		"br0.netdev":      {"AgeingTimeSec=77", "Priority=4096", "ForwardDelaySec=9", "STP=true"},
		"lacp.network":    {"Bridge=br0", "Cost=55", "Priority=7"},
		"br0.network":     {"Address=198.51.100.7/32", "Scope=link", "Table=200", "GatewayOnLink=true"},
		"eno1.network":    {"DHCP=yes", "UseDNS=false", "RouteMetric=70", "ClientIdentifier=mac", "DNS=192.0.2.2"},
		"storage.network": {"MACAddress=52:54:00:aa:00:0c", "MTUBytes=9000"},
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		unit, err := os.ReadFile(root + "/run/systemd/network/10-netplan-" + name)
		must.Succeed(t, err)
		for _, line := range want[name] {
			if !bytes.Contains(unit, []byte(line+"\n")) {
				t.Errorf("%s lacks %s:\n%s", name, line, unit)
			}
		}
	}
}

func TestNameServersGoOnTheInterfaceThatReachesThem(t *testing.T) {
	const storage = "interfaces:\n- {name: eth0, ipv4: {address: [{ip: 10.9.0.5, prefix-length: 24}]}}\n"
	const servers = "dns-resolver: {config: {server: [198.51.100.2, 10.9.0.2], search: [lab.example.com]}}\n"
	for _, uplink := range []string{
		"- {name: eth1, ipv4: {dhcp: true}}\n",
		"- {name: eth1, ipv4: {address: [{ip: 198.51.100.7, prefix-length: 24}]}}\n",
		"- {name: eth1, ipv4: {address: [{ip: 192.0.2.7, prefix-length: 24}]}}\nroutes: {config: [{destination: 0.0.0.0/0, next-hop-address: 192.0.2.1, next-hop-interface: eth1}]}\n",
	} {
		host := parse(t, storage+uplink+servers)
		var plan struct {
			Ethernets map[string]struct {
				Nameservers struct{ Addresses, Search []string }
			}
		}
		must.Succeed(t, json.Unmarshal(host.CloudInit().Content, &plan))
		got := fmt.Sprint(plan.Ethernets)
		for _, file := range host.Keyfiles(nil) {
			profile := readKeyfile(t, file.Content)
			got += fmt.Sprint(" ", profile["ipv4.dns"], profile["ipv4.dns-search"], profile["ipv4.dns-priority"])
		}
		if got != "map[eth0:{{[10.9.0.2] []}} eth1:{{[198.51.100.2] [lab.example.com]}}] 10.9.0.2;50 198.51.100.2;lab.example.com;40" {
			t.Errorf("%s gives %s", uplink, got)
		}
	}
}

func TestBondOrBridgeKeepsTheMACOfItsLease(t *testing.T) {
	const bond, mac = "- {name: up, link-aggregation: {mode: active-backup, port: [eth0, eth1]}", "52:54:00:aa:00:0b"
	for _, c := range []struct{ interfaces, kind, want string }{
		{bond + ", ipv4: {dhcp: true}}", "bond", mac},
		{bond + "}\n- {name: tag, type: vlan, vlan: {base-iface: up, id: 7}, ipv4: {dhcp: true}}", "bond", mac},
		{"- {name: up, type: linux-bridge, bridge: {port: [eth1]}, ipv6: {dhcp: true}}", "bridge", mac},
		{bond + ", ipv4: {dhcp: true}, mac-address: '02:00:00:00:00:01'}", "bond", "02:00:00:00:00:01"},
		{bond + ", ipv4: {address: [{ip: 192.0.2.7, prefix-length: 24}]}}", "bond", ""},
		{"- {name: up, link-aggregation: {mode: active-backup, options: {fail_over_mac: 1}, port: [eth0]}, ipv4: {dhcp: true}}", "bond", ""},
	} {
		host := parse(t, "interfaces:\n"+c.interfaces)
		if host.KeepMACs([]wire.Interface{{Name: "up", Kind: c.kind, MACAddress: strings.ToUpper(mac)}}); host.Interface("up").SetMAC != c.want {
			t.Errorf("%s gets the address %q", c.interfaces, host.Interface("up").SetMAC)
		}
	}
}
