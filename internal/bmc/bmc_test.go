package bmc_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

func open(t *testing.T, address, password string) (bmc.Machine, error) {
	t.Helper()
	parsed, err := bmc.ParseAddress(address)
	must.Succeed(t, err)
	machine, err := bmc.Open(t.Context(), bmc.Access{Address: parsed, Username: bmctest.Username, Password: password, Insecure: true})
	if err == nil {
		t.Cleanup(machine.Close)
	}
	return machine, err
}

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.1":               "{true false 192.0.2.1:623  }",
		"2001:db8::1":             "{true false [2001:db8::1]:623  }",
		"ipmi://bmc.example:6230": "{true false bmc.example:6230  }",
		"redfish+http://[2001:db8::1]:8000/redfish/v1/Systems/1/":             "{false false http://[2001:db8::1]:8000 /redfish/v1/Systems/1 }",
		"idrac-virtualmedia://192.0.2.1/redfish/v1/Systems/System.Embedded.1": "{false true https://192.0.2.1 /redfish/v1/Systems/System.Embedded.1 }",
		" ILO5-virtualmedia+https://a/redfish/v1/\n":                          "{false true https://a  }",
		"ipmi://a?privilegelevel=operator":                                    "{true false a:623  OPERATOR}",
		"ipmi://a?privilegelevel=-X":                                          "is not privilegelevel= and one of",
		"redfish://a?privilegelevel=USER":                                     "is not like",
		"irmc://192.0.2.1":                                                    "is not known",
		"ipmi+http://192.0.2.1":                                               "is not known",
		"redfish://192.0.2.1:/redfish":                                        "a colon and no valid port",
		"redfish://a/redfish/v1/Managers/1":                                   "not a machine's",
		"redfish://root:hunter2@192.0.2.1":                                    "put the credentials in their Secret",
		"ipmi://-oProxyCommand":                                               "is not like",
		"....":                                                                "is not like",
	} {
		address, err := bmc.ParseAddress(text)
		if got := fmt.Sprint(address, err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestAFingerprintKeepsItsReleasedForm(t *testing.T) {
	const released = `bmc.Access{Address:bmc.Address{IPMI:true, VirtualMedia:false, Host:"a:623", System:""}, Username:"root", Password:"p\"ü", Insecure:true}`
	for address, same := range map[string]bool{"a": true, "a?privilegelevel=USER": false} {
		access := bmc.Access{Address: must.Get(bmc.ParseAddress(address))(t), Username: "root", Password: `p"ü`, Insecure: true}
		if got := string(access.Fingerprint()); (got == released) != same {
			t.Errorf("%s gives %s", address, got)
		}
	}
}

func TestEachQuirkStillBootsAndEjects(t *testing.T) {
	for name, quirks := range map[string]bmctest.Quirks{
		"none": {}, "media under the manager": {MediaUnderManager: true}, "one stale ETag": {StaleETags: 1}, "ETags never match": {StaleETags: 2}, "no actions": {NoMediaActions: true},
		"transfer fields": {WantsTransfer: true}, "pending settings": {BootInSettings: true}, "a USB drive": {USBDrive: true},
	} {
		t.Run(name, func(t *testing.T) {
			var started string
			server := bmctest.Start(t, bmctest.Hardware{Start: func(device, media string) { started = device + " " + media }}, quirks)
			machine, err := open(t, server.Address("redfish-virtualmedia"), bmctest.Password)
			must.Succeed(t, err)
			must.Succeed(t, machine.Eject(), machine.Insert("http://a/old.iso"), machine.Insert("http://a/new.iso"), machine.Insert("http://a/new.iso"), machine.BootOnce(bmc.CD, ""), machine.Set(bmc.On))
			must.Succeed(t, machine.Eject(), machine.Eject())
			state, err := machine.State()
			if seen := server.Seen(); err != nil || started != "Cd http://a/new.iso" || state != (bmc.State{On: true, Drive: true}) || seen.Image == "" || seen.Sessions > 0 {
				t.Errorf("started %q; the state is %+v, %v; the BMC saw %+v", started, state, err, seen)
			}
			// The slot still shows this name, and is empty.
			if must.Succeed(t, machine.Insert("http://a/new.iso")); !server.Seen().Inserted || !bmc.Declined(machine.Set(bmc.On)) {
				t.Error("the image was not inserted again, or a refusal went unseen")
			}
		})
	}
}

func TestAShutdownPressesTheButtonRatherThanCutThePower(t *testing.T) {
	server := bmctest.Start(t, bmctest.Hardware{}, bmctest.Quirks{PowerButton: true})
	machine := must.Get(open(t, server.Address("redfish"), bmctest.Password))(t)
	if must.Succeed(t, machine.Set(bmc.On), machine.Set(bmc.Shutdown)); server.Seen().LastReset != "PushPowerButton" {
		t.Errorf("the BMC was asked for %s", server.Seen().LastReset)
	}
}

func TestWrongPasswordIsTriedOnceAndUnknownCertificateNever(t *testing.T) {
	server := bmctest.Start(t, bmctest.Hardware{}, bmctest.Quirks{})
	if _, err := open(t, server.Address("redfish"), "wrong"); !errors.Is(err, bmc.ErrCredentials) || server.Seen().BadPasswords != 1 {
		t.Errorf("%v after %+v", err, server.Seen())
	}
	address, _ := bmc.ParseAddress(server.Address("redfish"))
	before := server.Seen().Requests
	if _, err := bmc.Open(t.Context(), bmc.Access{Address: address}); !strings.Contains(fmt.Sprint(err), "disableCertificateVerification") || server.Seen().Requests != before {
		t.Error(err)
	}
}

func TestAResetThatWasNeverSentMayBeTriedAgain(t *testing.T) {
	server := bmctest.Start(t, bmctest.Hardware{}, bmctest.Quirks{})
	machine := must.Get(open(t, server.Address("redfish"), bmctest.Password))(t)
	machine.Close()
	server.Close()
	if err := machine.Set(bmc.Reset); !bmc.Declined(err) || !errors.As(err, &bmc.Unreachable{}) {
		t.Errorf("a BMC that is down gives %v", err)
	}
}

func TestAResetWhoseHandshakeFailsMayBeTriedAgain(t *testing.T) {
	var drops atomic.Bool
	server := httptest.NewUnstartedServer(bmctest.Start(t, bmctest.Hardware{}, bmctest.Quirks{}).Config.Handler)
	server.TLS = &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if drops.Load() {
			return nil, hello.Conn.Close()
		}
		return nil, nil
	}}
	server.StartTLS()
	defer server.Close()
	machine := must.Get(open(t, "redfish+"+server.URL, bmctest.Password))(t)
	if drops.Store(true); !bmc.Declined(machine.Set(bmc.On)) {
		t.Error("the reset may have worked")
	}
}

func TestAResetThatLostItsAnswerMayHaveWorked(t *testing.T) {
	machine, server := behind(t, bmctest.Quirks{}, func(x exchange) string {
		answer := x.usual()
		if x.is("POST", "/power") {
			panic(http.ErrAbortHandler)
		}
		return answer
	})
	if err := machine.Set(bmc.On); err == nil || bmc.Declined(err) || !server.Seen().On {
		t.Errorf("%v, and the BMC saw %+v", err, server.Seen())
	}
}

func TestChangesFollowARedirectToHTTPS(t *testing.T) {
	for _, status := range []int{http.StatusMovedPermanently, http.StatusFound, http.StatusPermanentRedirect} {
		server := bmctest.Start(t, bmctest.Hardware{}, bmctest.Quirks{})
		plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, server.URL+r.URL.Path, status)
		}))
		t.Cleanup(plain.Close)
		machine := must.Get(open(t, "redfish-virtualmedia+"+plain.URL, bmctest.Password))(t)
		must.Succeed(t, machine.Insert("http://a/new.iso"), machine.BootOnce(bmc.CD, ""), machine.Set(bmc.On))
		if seen := server.Seen(); !seen.Inserted || !slices.Equal(seen.Boots, []string{"Cd"}) {
			t.Errorf("after %d the BMC saw %+v", status, seen)
		}
	}
}

func TestAChangeThatPointsBackToItsResourceIsSentOnce(t *testing.T) {
	var patches atomic.Int32
	machine, _ := behind(t, bmctest.Quirks{}, func(x exchange) string {
		answer := x.usual()
		if x.Method == http.MethodPatch {
			patches.Add(1)
			x.reply.Code = http.StatusFound
			x.reply.Header().Set("Location", x.URL.Path)
		}
		return answer
	})
	if err := machine.BootOnce(bmc.CD, ""); err != nil || patches.Load() != 1 {
		t.Errorf("%v after %d", err, patches.Load())
	}
}

func TestTheCauseOfAVisitsEndIsTold(t *testing.T) {
	server := bmctest.Start(t, bmctest.Hardware{}, bmctest.Quirks{Hangs: true})
	ctx, cancel := context.WithTimeoutCause(t.Context(), 200*time.Millisecond, errors.New("it is too slow"))
	defer cancel()
	_, err := bmc.Open(ctx, bmc.Access{Address: must.Get(bmc.ParseAddress(server.Address("redfish")))(t), Insecure: true})
	must.Contain(t, fmt.Sprint(err), "it is too slow")
}

func TestABMCWithOnlyRSAKeyExchangeIsReached(t *testing.T) {
	server := httptest.NewUnstartedServer(bmctest.Start(t, bmctest.Hardware{}, bmctest.Quirks{}).Config.Handler)
	server.TLS = &tls.Config{MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_256_GCM_SHA384}} //nolint:gosec // As such a BMC.
	server.StartTLS()
	defer server.Close()
	must.Get(open(t, "redfish+"+server.URL, bmctest.Password))(t)
}

func TestDMTFsMockUp(t *testing.T) {
	root := filepath.Join(testenv.ConformanceData(t), "redfish", "public-rackmount1")
	var changes []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimPrefix(r.URL.Path, "/redfish/v1")
		if body, _ := io.ReadAll(r.Body); r.Method != http.MethodGet {
			changes = append(changes, r.Method+" "+path+" "+string(body))
		} else if page, err := os.ReadFile(filepath.Join(root, filepath.Clean("/"+path), "index.json")); err == nil {
			_, _ = w.Write(page)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	machine, err := open(t, "redfish-virtualmedia+"+server.URL, "any")
	must.Succeed(t, err)
	state, errState := machine.State()
	identity, errIdentity := machine.Identity()
	must.Succeed(t, errState, errIdentity, machine.Insert("http://a/b.iso"), machine.BootOnce(bmc.CD, "UEFI"), machine.Set(bmc.Reset))
	want := bmc.Identity{Serials: []string{"437XR1138R2", "8675309"}, UUID: "38947555-7742-3448-3784-823347823834", MACs: []string{"12:44:6a:3b:04:11", "12:44:6a:3b:88:90"}}
	if !state.On || state.Media == "" || !reflect.DeepEqual(identity, want) {
		t.Errorf("the state is %+v and the identity %+v", state, identity)
	}
	const system = "/Systems/437XR1138R2"
	if !slices.Equal(changes, []string{
		"PATCH " + system + `/VirtualMedia/CD1 {"Image":null,"Inserted":false}`,
		"PATCH " + system + `/VirtualMedia/CD1 {"Image":"http://a/b.iso","Inserted":true}`,
		"PATCH " + system + ` {"Boot":{"BootSourceOverrideTarget":"Cd","BootSourceOverrideEnabled":"Once"}}`,
		"POST " + system + `/Actions/ComputerSystem.Reset {"ResetType":"ForceRestart"}`,
	}) {
		t.Errorf("the changes were:\n%s", strings.Join(changes, "\n"))
	}
}

// An independent client shows that the test BMC speaks Redfish, and not only our idea of it.
func TestSushyDrivesTheTestBMC(t *testing.T) {
	const python = "/usr/bin/python3"
	if err := exec.CommandContext(t.Context(), python, "-c", "import sushy").Run(); err != nil {
		testenv.Missing(t, errors.New("python3-sushy is not installed"))
	}
	server := bmctest.Start(t, bmctest.Hardware{Serial: "S-77", MACs: []string{"02:00:00:00:00:77"}}, bmctest.Quirks{MediaUnderManager: true})
	command := exec.CommandContext(t.Context(), python, "-W", "ignore", "-c", `
import json, sys, sushy
service = sushy.Sushy(sys.argv[1] + "/redfish/v1", auth=sushy.auth.BasicAuth(sys.argv[2], sys.argv[3]), verify=False)
system = service.get_system_collection().get_members()[0]
drive = [d for d in system.managers[0].virtual_media.get_members() if sushy.VIRTUAL_MEDIA_CD in d.media_types][0]
drive.insert_media("http://a/b.iso")
system.set_system_boot_options(sushy.BOOT_SOURCE_TARGET_CD, enabled=sushy.BOOT_SOURCE_ENABLED_ONCE)
system.reset_system(sushy.RESET_ON)
system.refresh()
print(json.dumps([system.serial_number, system.power_state == sushy.SYSTEM_POWER_STATE_ON, system.ethernet_interfaces.get_members()[0].mac_address]))`,
		server.URL, bmctest.Username, bmctest.Password)
	command.Env, command.Stderr = []string{}, os.Stderr
	out, err := command.Output()
	var said []any
	must.Succeed(t, err, json.Unmarshal(out, &said))
	if seen := server.Seen(); fmt.Sprint(said, seen.Boots, seen.Image) != "[S-77 true 02:00:00:00:00:77] [Cd]http://a/b.iso" {
		t.Errorf("sushy said %v, and the BMC saw %+v", said, seen)
	}
}
