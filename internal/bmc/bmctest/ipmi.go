package bmctest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

const controller = "mc_setbmc 0x20\nmc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02 persist_sdr\nmc_enable 0x20\n"

// StartIPMI runs OpenIPMI's simulator until the test ends. Its config may name the script, which is written to dir/script.
func StartIPMI(t *testing.T, dir, config, script string) *proc.Process {
	t.Helper()
	for name, text := range map[string]string{"lan.conf": config, "script": script, "bmc.emu": controller} {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	simulator := must.Get(proc.StartLogged(testenv.Command(t, "ipmi_sim", "-n", "-c", dir+"/lan.conf", "-f", dir+"/bmc.emu", "-s", dir), dir+"/bmc.log"))(t)
	t.Cleanup(simulator.Kill)
	return simulator
}
