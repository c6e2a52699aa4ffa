package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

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
