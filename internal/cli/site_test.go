package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/must"
)

func TestAnImportKeepsTheAddressesOfAnEarlierOutputOrOfAList(t *testing.T) {
	dir := t.TempDir()
	file := func(name, text string) string {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	imported := func(addresses string, args ...string) string {
		var out, complaints strings.Builder
		sheet := file("hosts.csv", "name,mac,bmc,user,password\nn1,52:54:00:00:00:01,redfish://127.0.0.1:1,u,p\n")
		if Main(t.Context(), append([]string{"site", "import", sheet, "--range", addresses, "--gateway", "10.4.0.1"}, args...), &out, &complaints) != 0 {
			t.Fatal(complaints.String())
		}
		return out.String()
	}
	const wide, kept = "10.4.0.10-10.4.0.250/24", "10.4.0.77"
	earlier := imported(kept + "-" + kept + "/24")
	if strings.Contains(imported(wide), kept) {
		t.Fatal("the address is chosen anyway")
	}
	list := "kind: List\nitems:" + strings.ReplaceAll(strings.ReplaceAll("\n"+earlier, "\n", "\n  "), "  ---\n  ", "- ")
	for _, previous := range []string{earlier, list} {
		must.Contain(t, imported(wide, "--previous", file("previous.yaml", previous)), kept)
	}
}

func TestASecondImportKeepsTheCardsThatTheBMCStillLists(t *testing.T) {
	const a, b, c, d = "52:54:00:00:00:0a", "52:54:00:00:00:0b", "52:54:00:00:00:0c", "52:54:00:00:00:0d"
	for flags, want := range map[string][]string{"--discover-macs": {c}, "--discover-macs --bond 802.3ad": {c, d}} {
		earlier := filepath.Join(t.TempDir(), "earlier.yaml")
		must.Succeed(t, os.WriteFile(earlier, nil, 0o600))
		cards := func(listed ...string) []string {
			server := bmctest.Start(t, bmctest.Hardware{MACs: listed}, bmctest.Quirks{})
			sheet := filepath.Join(t.TempDir(), "hosts.csv")
			must.Succeed(t, os.WriteFile(sheet, fmt.Appendf(nil, "name,bmc,user,password\nn1,%s,%s,%s\n", server.URL, bmctest.Username, bmctest.Password), 0o600))
			var out, complaints strings.Builder
			if Main(t.Context(), append([]string{"site", "import", sheet, "--insecure-bmc", "--previous", earlier}, strings.Fields(flags)...), &out, &complaints) != 0 {
				t.Fatal(complaints.String())
			}
			must.Succeed(t, os.WriteFile(earlier, []byte(out.String()), 0o600))
			return slices.DeleteFunc([]string{a, b, c, d}, func(mac string) bool { return !strings.Contains(out.String(), mac) })
		}
		first, linksDown, replaced := cards(c, d, a, b), cards(a, b, c, d), cards(a, b)
		if !slices.Equal(first, want) || !slices.Equal(linksDown, want) || !slices.Equal(replaced, []string{a, b}[:len(want)]) {
			t.Errorf("%s gives %v, then %v, and on another machine %v", flags, first, linksDown, replaced)
		}
	}
}

func TestADeadBMCKeepsItsHostsCardsAndHoldsUpNoOtherRow(t *testing.T) {
	old := bmctest.Start(t, bmctest.Hardware{MACs: []string{"52:54:00:00:00:0a", "52:54:00:00:00:0b"}}, bmctest.Quirks{})
	added := bmctest.Start(t, bmctest.Hardware{MACs: []string{"52:54:00:00:00:0c", "52:54:00:00:00:0d"}}, bmctest.Quirks{})
	sheet, earlier := filepath.Join(t.TempDir(), "hosts.csv"), filepath.Join(t.TempDir(), "earlier.yaml")
	imported := func(rows, flags string) (status int, printed, complained string) {
		must.Succeed(t, os.WriteFile(sheet, []byte("name,bmc,mac\n"+rows), 0o600))
		var out, complaints strings.Builder
		status = Main(t.Context(), append([]string{"site", "import", sheet, "--discover-macs", "--bond", "802.3ad", "--username", bmctest.Username}, strings.Fields(flags)...), &out, &complaints)
		return status, out.String(), complaints.String()
	}
	t.Setenv("RACKWAKE_BMC_PASSWORD", bmctest.Password)
	both, again := "n1,"+old.URL+",\nn2,"+added.URL+",\n", "--insecure-bmc --previous "+earlier
	_, first, _ := imported("n1,"+old.URL+",\n", "--insecure-bmc")
	must.Succeed(t, os.WriteFile(earlier, []byte(first), 0o600))
	_, want, _ := imported(both, again)
	if status, _, complained := imported("n1,"+old.URL+",\n", "--previous "+earlier); status == 0 || !strings.Contains(complained, "--insecure-bmc") {
		t.Errorf("a certificate that is not trusted gives %d and %q", status, complained)
	}

	old.Close()
	if status, printed, complained := imported(both, again); status != 0 || printed != want || !strings.Contains(complained, "1 host, such as n1") {
		t.Errorf("the import gives %d, %q and\n%s", status, complained, printed)
	}
	for change, row := range map[string]string{"name": "n3," + old.URL + ",", "address": "n1," + old.URL + "/redfish/v1/Systems/2,", "card": "n1," + old.URL + ",52:54:00:00:00:0e"} {
		if status, _, complained := imported(row, again); status == 0 || !strings.Contains(complained, "check its address") {
			t.Errorf("a row with another %s gives %d and %q", change, status, complained)
		}
	}
}
