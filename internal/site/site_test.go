package site

import (
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
)

var defaults = Defaults{Scheme: "redfish-virtualmedia", Username: "root", Password: "x"}

const clean = "name,bmc,password,mac\nnode-1,192.0.2.1,pé;\"w\",3c:ec:ef:00:0a:01\nnode-2,ipmi://192.0.2.2,,\n"

func read(t *testing.T, text string) []Host {
	t.Helper()
	hosts, err := Read([]byte(text), defaults)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	for i := range hosts {
		hosts[i].Row = 0
	}
	return hosts
}

func TestSheetsAsPeopleSaveThemReadAlike(t *testing.T) {
	tabs := strings.ReplaceAll(clean, ",", "\t")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(tabs, "\n", "\r\n"))
	want := read(t, clean)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), tabs, wide, strings.Replace(clean, "é", "\xe9", 1),
		"sep=;\nRack 7, row B;;\n;;\n Host Name ;Notes;BMC address;PASSWORD;MAC\nNode-1;\"two\nlines\"; 192.0.2.1 ;\"pé;\"\"w\"\"\";3CEC.EF00.0A01\n;;;;\n\nnode-2;;ipmi://192.0.2.2",
		strings.Replace(clean, "3c:ec:ef:00:0a:01", "3C-EC-EF-0-A-1", 1), strings.Replace(clean, "3c:ec:ef:00:0a:01", "3cecef000a01", 1),
	} {
		if got := read(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestEveryMistakeIsToldWithRowAndColumn(t *testing.T) {
	_, err := Read([]byte("Title\nname,bmc,mac,mac2,ip,role,password\na,192.0.2.1,3cecef000001,,10.0.0.1\n\nA,192.0.2.1,,3C:EC:EF:00:00:01,10.0.0.1\nb_c,irmc://x,3.5E+11,,10.0.0.256,boss,hunter2\n"), defaults)
	for _, want := range []string{"9 mistakes", "row 5, column name: A is also in row 3", "row 5, column bmc", "row 5, column mac2", "row 5, column ip", "row 6, column name", "row 6, column bmc", "row 6, column mac:", "row 6, column ip", "row 6, column role"} {
		if !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("no %q in %v", want, err)
		}
	}
	for text, want := range map[string]string{
		"": "no row among", "PK\x03\x04": "workbook", "name,bmc\n": "no row under", "name,bmc,BMC IP\n": "two columns", "name,bmc,notes\na,b,\"open\nc,d,\n": "quote that is not closed",
		"name,bmc,password\na,192.0.2.1,pa,ss\n": "row 2, column password: the row has more cells",
	} {
		if _, err := Read([]byte(text), defaults); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func assign(template Template, earlier map[string]netip.Addr, names ...string) (map[string]netip.Addr, error) {
	hosts, addresses, given := make([]Host, len(names)), map[string]netip.Addr{}, Addresses{}
	for name, address := range earlier {
		given[name] = []netip.Addr{address}
	}
	for i := range names {
		hosts[i].Name = names[i]
	}
	err := template.Assign(hosts, given)
	for _, h := range hosts {
		addresses[h.Name] = h.IP
	}
	return addresses, err
}

func TestAddedRowsMoveNoAddress(t *testing.T) {
	template := Template{Range: "10.0.0.1-10.0.0.7/29", Gateway: "10.0.0.1"}
	first, err := assign(template, nil, "a-3", "b-3", "node-5")
	if got := fmt.Sprint(first, err); got != "map[a-3:10.0.0.3 b-3:10.0.0.4 node-5:10.0.0.5] <nil>" {
		t.Fatal(got)
	}
	appended, _ := assign(template, nil, "a-3", "b-3", "node-5", "c-4", "db")
	inserted, _ := assign(template, first, "c-4", "db", "b-3", "node-5")
	for name, address := range first {
		if appended[name] != address || name != "a-3" && inserted[name] != address || inserted["c-4"] == address || inserted["db"] == address {
			t.Errorf("%v became %v and %v", first, appended, inserted)
		}
	}
	if _, err := assign(template, first, "d", "e", "f"); !strings.Contains(fmt.Sprint(err), "no address left") {
		t.Errorf("a full range gives %v", err)
	}
	if six, err := assign(Template{Range: "2001:db8::/64", Gateway: "2001:db8::1"}, nil, "n-16"); six["n-16"].String() != "2001:db8::10" {
		t.Error(six, err)
	}
}

func TestNoRowGetsTheAddressOfABMCOrAnotherHostsSecond(t *testing.T) {
	var config v1beta1.NMStateConfig
	config.Name, config.Spec.Interfaces = "old", []v1beta1.NamedInterface{{Name: "eth0", MACAddress: "02:00:00:00:00:01"}}
	config.Spec.Config.Raw = []byte(`{"interfaces":[{"name":"eth0","type":"ethernet","ipv4":{"enabled":true,"address":[{"ip":"10.9.0.2","prefix-length":24},{"ip":"10.1.0.102","prefix-length":24}]}}]}`)
	hosts := must.Get(Read([]byte("name,bmc,ip\nn-101,10.1.0.101,\nn-7,ipmi://10.1.0.103:623,10.1.0.103\n"), defaults))(t)
	err := Template{Range: "10.1.0.0/24", Gateway: "10.1.0.1"}.Assign(hosts, AddressesOf([]v1beta1.NMStateConfig{config}))
	must.Contain(t, fmt.Sprint(hosts[0].IP, err), "10.1.0.104 ", "1 mistake", "row 3, column ip: 10.1.0.103 belongs to the BMC of n-7")
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(clean))
	f.Fuzz(func(t *testing.T, data []byte) {
		if hosts, err := Read(data, defaults); err == nil {
			if objects, err := (Site{Name: "s"}).Objects(hosts); err != nil || len(objects) != 1+2*len(hosts) {
				t.Errorf("%d objects for %d hosts: %v", len(objects), len(hosts), err)
			}
		}
	})
}

func TestRowsPrefixMustBeTheRanges(t *testing.T) {
	hosts, err := Read([]byte("name,bmc,ip\na,192.0.2.1,10.1.0.5/24\nb,192.0.2.2,10.1.0.6/255.255.255.0\nc,192.0.2.3,10.1.0.7/23\n"), defaults)
	must.Succeed(t, err)
	must.Contain(t, fmt.Sprint(Template{Range: "10.1.0.0/24", Gateway: "10.1.0.1"}.Assign(hosts, nil)), "1 mistake", "row 4, column ip: /23 is not the prefix")
}

func TestALeftOutRangeDropsNoAddress(t *testing.T) {
	given := map[string]netip.Addr{"a": netip.MustParseAddr("10.1.0.5")}
	_, err := assign(Template{MTU: 9000}, given, "a", "b")
	must.Contain(t, fmt.Sprint(err), "1 mistake", "has 10.1.0.5, and would lose it")
}
