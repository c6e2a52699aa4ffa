package netconfig_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/testenv"
)

// fleet has random MACs, which pack worst.
func fleet(t testing.TB, size int) []*netconfig.Host {
	random := rand.NewChaCha8([32]byte{7})
	var hosts []*netconfig.Host
	for n := range size {
		nics := slices.Clone(cards)
		for i := range nics {
			mac := net.HardwareAddr{0x52, 0x54, 0, 0, 0, 0}
			_, _ = random.Read(mac[2:]) // It never fails.
			nics[i].MAC = mac.String()
		}
		host := parse(t, strings.NewReplacer("192.0.2.10", fmt.Sprintf("10.0.%d.%d", n/200, n%200+2), "192.0.2.1,", fmt.Sprintf("10.0.%d.1,", n/200), "::10", fmt.Sprintf("::%x", n+1)).Replace(clean), nics...)
		host.Source = fmt.Sprint("NMStateConfig worker-", n)
		hosts = append(hosts, host)
	}
	return hosts
}

func TestTwoThousandHostsFitAnImage(t *testing.T) {
	hosts := fleet(t, 2000)
	must.Succeed(t, netconfig.CheckFleet(hosts))
	encoded, err := netconfig.Encode(hosts)
	must.Succeed(t, err)
	t.Logf("2,000 hosts take %d bytes", len(encoded))
	if len(encoded) > 128<<10 {
		t.Errorf("%d bytes leave too little of the image's area to other settings", len(encoded))
	}
	slices.Reverse(hosts)
	if again, err := netconfig.Encode(hosts); err != nil || !bytes.Equal(again, encoded) {
		t.Errorf("the order of the hosts changed the bytes (%v)", err)
	}
	decoded, err := netconfig.Decode(encoded)
	must.Succeed(t, err)
	want := hosts[1234]
	want.Source = ""
	if got := netconfig.Select(decoded, []string{"02:00:00:00:00:01", strings.ToUpper(want.NICs[1].MAC)}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := netconfig.Select(decoded, []string{"02:00:00:00:00:01", ""}); got != nil {
		t.Errorf("a stranger got %+v", got)
	}
	if _, err := netconfig.Decode(encoded[:len(encoded)/2]); err == nil {
		t.Error("half a file was read")
	}
}

func TestTwoHostsShareNothing(t *testing.T) {
	other := []netconfig.NIC{{Name: "eth0", MAC: "52:54:00:bb:00:01"}, {Name: "eth1", MAC: "52:54:00:bb:00:02"}}
	moved := strings.NewReplacer("2.10", "2.11", "::10", "::11").Replace(clean)
	for want, second := range map[string]*netconfig.Host{
		"the address 192.0.2.10 (bond0.120.ipv4.address)":   parse(t, clean, other...),
		"the address 2001:db8::10 (bond0.120.ipv6.address)": parse(t, strings.Replace(moved, "::11", ":0::10", 1), other...),
		"the MAC address 52:54:00:aa:00:0a":                 parse(t, moved),
		"the MAC address 52:54:00:aa:00:0b":                 parse(t, moved, other[0], cards[1]),
	} {
		first := parse(t, clean)
		first.Source, second.Source = "a", "b"
		if err := netconfig.CheckFleet([]*netconfig.Host{first, second}); err == nil || !strings.HasPrefix(err.Error(), "a and b both have "+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTwoDocumentsForOneHostBothApply(t *testing.T) {
	document := func(name string, subnet int) string {
		return fmt.Sprintf("interfaces: [{name: %s, ipv4: {address: [{ip: 10.0.%d.5/24}]}}]\nroutes: {config: [{destination: 10.%[2]d.0.0/16, next-hop-address: 10.0.%[2]d.1, next-hop-interface: %[1]s}]}", name, subnet)
	}
	for _, hosts := range [][]*netconfig.Host{
		{parse(t, document("eth0", 1)), parse(t, document("eth1", 2))},
		{parse(t, document("nic", 1), netconfig.NIC{Name: "nic", MAC: cards[0].MAC}), parse(t, document("nic", 2), netconfig.NIC{Name: "nic", MAC: cards[1].MAC})},
	} {
		must.Succeed(t, netconfig.CheckFleet(hosts))
		merged := netconfig.Select(hosts, []string{cards[0].MAC, cards[1].MAC})
		var got []string
		for _, r := range merged.Routes {
			i := merged.Interface(r.Interface)
			got = append(got, fmt.Sprint(r.Gateway, " ", i.MAC, " ", i.IPv4.Addresses))
		}
		if want := "[10.0.1.1 52:54:00:aa:00:0a [10.0.1.5/24] 10.0.2.1 52:54:00:aa:00:0b [10.0.2.5/24]]"; fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestCoreOSPicksItsOwnProfiles(t *testing.T) {
	hosts := fleet(t, 12)
	own, root := hosts[5], t.TempDir()
	write := func(path, content string) {
		must.Succeed(t, os.MkdirAll(filepath.Dir(root+path), 0o755))
		must.Succeed(t, os.WriteFile(root+path, []byte(content), 0o600))
	}
	for _, file := range netconfig.CoreOSFiles(hosts) {
		write(file.Path, string(file.Content))
	}
	pick := func(machine string, nics map[string]string) map[string]map[string]string {
		for name, mac := range nics {
			write(machine+"/"+name+"/address", mac+"\n")
			write(machine+"/"+name+"/device", "")
		}
		write(machine+"-profiles/default_connection.nmconnection", "[connection]\nid=default\n")
		output, err := exec.Command(testenv.Tool(t, "sh"), root+netconfig.SelectorPath, root+netconfig.ProfilesDir, root+machine+"-profiles", root+machine, "0").CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return readKeyfiles(t, root+machine+"-profiles")
	}

	got := pick("/known", map[string]string{"enp94s0f0np0": own.Interface("eth0").MAC, "enp94s0f1np1": own.Interface("eth1").MAC})
	want := map[string]map[string]string{}
	for _, file := range own.Keyfiles(nil) {
		want[strings.TrimSuffix(file.Name, ".nmconnection")] = readKeyfile(t, file.Content)
	}
	want["bond0"]["bond.primary"] = "enp94s0f1np1"
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
	if got := pick("/stranger", map[string]string{"eno1": "02:00:00:00:00:01"}); len(got) != 1 || got["default"] == nil {
		t.Errorf("a stranger got %v", got)
	}
}
