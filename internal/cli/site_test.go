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
