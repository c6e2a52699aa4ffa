package bmc_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

const simulatorConfig = `name "test"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 %d
  priv_limit admin
  allowed_auths_admin md5
  guid a123456789abcdefa123456789abcdef
endlan
chassis_control "/bin/sh %s/script"
user 2 true "admin" "%s" admin 10 md5
`

// The simulator runs this for each request to the chassis.
const chassis = `cd "$(dirname "$0")"
[ ! -e broken ] || exit 1
if [ "$1" = get ]; then echo "$2:$(cat "$2" 2>/dev/null || echo 0)"; else echo "$3" >"$2"; echo "$2 $3" >>changes; fi
`

func TestIPMIAgainstOpenIPMIsSimulator(t *testing.T) {
	testenv.Tool(t, "ipmitool")
	dir := t.TempDir()
	free, err := net.ListenPacket("udp", "127.0.0.1:0")
	must.Succeed(t, err)
	port := free.LocalAddr().(*net.UDPAddr).Port
	const password = "p4ss:word"
	must.Succeed(t, free.Close())
	simulator := bmctest.StartIPMI(t, dir, fmt.Sprintf(simulatorConfig, port, dir, password), chassis)
	time.Sleep(300 * time.Millisecond) // ipmitool's own retries cover a slower start.

	address := fmt.Sprint("ipmi://127.0.0.1:", port)
	machine, err := open(t, address, password)
	must.Succeed(t, err)
	before, err := machine.State()
	must.Succeed(t, err, machine.BootOnce(bmc.Network, "Legacy"), machine.Set(bmc.On))
	after, err := machine.State()
	must.Succeed(t, err, machine.Set(bmc.Reset), machine.Set(bmc.Off))
	if changes, _ := os.ReadFile(dir + "/changes"); before.On || !after.On || string(changes) != "boot pxe\npower 1\nreset 1\npower 0\n" {
		t.Errorf("on before: %v, after: %v; changes: %q\n%s", before.On, after.On, changes, simulator.LogTail())
	}
	stranger, err := open(t, address, "not-"+bmctest.Password)
	must.Succeed(t, err)
	if _, err := stranger.State(); !errors.Is(err, bmc.ErrCredentials) {
		t.Errorf("a wrong password gives %v", err)
	}
	if serials, err := stranger.Serials(); !errors.Is(err, bmc.ErrCredentials) {
		t.Errorf("with a wrong password the serial numbers are %v (%v)", serials, err)
	}
	must.Get(machine.Identity())(t)
	reader := must.Get(open(t, address+"?privilegelevel=USER", password))(t)
	if err := reader.Set(bmc.Reset); !bmc.Declined(err) || !strings.Contains(err.Error(), "Insufficient privilege") {
		t.Errorf("a reset with too little privilege gives %v", err)
	}
	if err := reader.BootOnce(bmc.Network, "Legacy"); !strings.Contains(fmt.Sprint(err), "Insufficient privilege") {
		t.Errorf("a boot device with too little privilege gives %v", err)
	}
	must.Succeed(t, os.WriteFile(dir+"/broken", nil, 0o600))
	if err := machine.Set(bmc.Reset); err == nil || bmc.Declined(err) {
		t.Errorf("a reset that failed midway gives %v, or counts as having had no effect", err)
	}
}

// A script stands in for ipmitool, since the simulator is never busy and limits no account.
func TestABusyBMCAndALimitedAccountAreToldAsSuch(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	machine := must.Get(open(t, "ipmi://127.0.0.1:9", "any"))(t)
	for answer, fails := range map[string]bool{
		"' Device not present (Node busy)'": true, "' Device not present (No Response)'": true, "'FRU Read failed' >&2": true,
		"' Device not present (Timeout)'": false, "' Device not present (Requested sensor, data, or record not found)'": false,
	} {
		must.Succeed(t, os.WriteFile(dir+"/ipmitool", []byte("#!/bin/sh\necho "+answer), 0o700))
		if _, err := machine.Serials(); (err != nil) != fails {
			t.Errorf("%q gives %v", answer, err)
		}
	}
	const limited = `#!/bin/sh
printf 'Set Session Privilege Level to ADMINISTRATOR failed: Unknown (0x81)\nError: Unable to establish IPMI v2 / RMCP+ session\n' >&2; exit 1`
	must.Succeed(t, os.WriteFile(dir+"/ipmitool", []byte(limited), 0o700))
	if err := machine.Set(bmc.On); !bmc.Declined(err) || !strings.Contains(err.Error(), "?privilegelevel=OPERATOR") {
		t.Errorf("an operator's account gives %v", err)
	}
}

// A script stands in for ipmitool, since the simulator allows every suite that it lists.
func TestARefusedCipherSuiteIsNoWrongPassword(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	const script = `#!/bin/sh
case "$*" in *"-C %s chassis"*) echo "Chassis Power is on"; exit;; *"-C 3"*) cause="no matching cipher suite";; *) cause="%s";; esac
printf "Error in open session response message : $cause\n\nError: Unable to establish IPMI v2 / RMCP+ session\n" >&2; exit 1`
	for _, c := range []struct{ allowed, answer, advice string }{
		{"3", "invalid role", ""}, {"17", "invalid authentication algorithm", ""},
		{"1", "invalid role", "?privilegelevel=OPERATOR"}, {"1", "no matching cipher suite", "allow the cipher suite 17 or 3"},
	} {
		must.Succeed(t, os.WriteFile(dir+"/ipmitool", fmt.Appendf(nil, script, c.allowed, c.answer), 0o700))
		state, err := must.Get(open(t, "ipmi://127.0.0.1:9", "any"))(t).State()
		if state.On != (c.advice == "") || !strings.Contains(fmt.Sprint(err), c.advice) {
			t.Errorf("%+v gives %+v, %v", c, state, err)
		}
	}
}
