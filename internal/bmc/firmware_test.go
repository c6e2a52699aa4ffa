package bmc_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/must"
)

// exchange is one request, which a firmware may answer itself or leave to the test BMC.
type exchange struct {
	*http.Request
	sent string
	// usual has the test BMC answer, and returns the body.
	usual func() string
	reply *httptest.ResponseRecorder
}

func (x exchange) is(method, suffix string) bool {
	return x.Method == method && strings.HasSuffix(x.URL.Path, suffix)
}

func (x exchange) refuse(status int, cause string) string {
	x.reply.Code = status
	return fmt.Sprintf(`{"error":{"message":%q}}`, cause)
}

// firmware returns the body of each answer.
type firmware func(exchange) string

func behind(t *testing.T, quirks bmctest.Quirks, answer firmware) (bmc.Machine, *bmctest.BMC) {
	t.Helper()
	server := bmctest.Start(t, bmctest.Hardware{}, quirks)
	var oneAtATime sync.Mutex
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		sent, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(sent)))
		reply := httptest.NewRecorder()
		body := answer(exchange{r, string(sent), func() string {
			server.Config.Handler.ServeHTTP(reply, r)
			return reply.Body.String()
		}, reply})
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, body) //nolint:gosec // No browser reads it.
	}))
	t.Cleanup(front.Close)
	return must.Get(open(t, "redfish-virtualmedia+"+front.URL, bmctest.Password))(t), server
}

func consoleDriveFirst(x exchange) string {
	if x.is("POST", "/Drives/1/in") {
		return x.refuse(http.StatusBadRequest, "this drive is the console's")
	}
	return strings.Replace(x.usual(), `["Floppy","USBStick"]`, `["CD"],"Actions":{"#VirtualMedia.InsertMedia":{"target":"`+x.URL.Path+`/in"}}`, 1)
}

func TestEachFirmwareMountsAndEjects(t *testing.T) {
	for name, c := range map[string]struct {
		bmctest.Quirks
		firmware
	}{
		"the console's drive first": {firmware: consoleDriveFirst},
		"a slot that is not shown": {firmware: func(x exchange) string {
			if x.is("GET", "/Drives/1") {
				return x.refuse(http.StatusInternalServerError, "no")
			}
			return x.usual()
		}},
		"an error after the eject": {firmware: func(x exchange) string {
			if body := x.usual(); !x.is("POST", "/out") {
				return body
			}
			return x.refuse(http.StatusInternalServerError, "no")
		}},
		"Inserted is read-only": {bmctest.Quirks{NoMediaActions: true}, func(x exchange) string {
			if strings.Contains(x.sent, "Inserted") {
				return x.refuse(http.StatusBadRequest, "Inserted cannot be written")
			}
			return x.usual()
		}},
		"a weak ETag, taken only as a strong one": {bmctest.Quirks{NoMediaActions: true}, func(x exchange) string {
			if x.Header.Get("If-Match") == "*" {
				return x.refuse(http.StatusPreconditionFailed, "no")
			}
			body := x.usual()
			x.reply.Header().Set("ETag", "W/"+x.reply.Header().Get("ETag"))
			return body
		}},
		"the ETag only in the body": {bmctest.Quirks{NoMediaActions: true}, func(x exchange) string {
			if tag := x.Header.Get("If-Match"); x.Method == "PATCH" && (tag == "" || tag == "*") {
				return x.refuse(http.StatusPreconditionRequired, "no")
			}
			body := x.usual()
			defer x.reply.Header().Del("ETag")
			return strings.Replace(body, "{", fmt.Sprintf(`{"@odata.etag":%q,`, x.reply.Header().Get("ETag")), 1)
		}},
		"no If-Match at all": {bmctest.Quirks{NoMediaActions: true}, func(x exchange) string {
			if x.Header.Get("If-Match") != "" {
				return x.refuse(http.StatusPreconditionFailed, "no")
			}
			x.Header.Set("If-Match", "*")
			return x.usual()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			machine, server := behind(t, c.Quirks, c.firmware)
			must.Succeed(t, machine.Insert("http://a/old.iso"), machine.Insert("http://a/new.iso"))
			if state := must.Get(machine.State())(t); state.Media != "http://a/new.iso" || !server.Seen().Inserted {
				t.Errorf("the state is %+v", state)
			}
			if must.Succeed(t, machine.Eject()); server.Seen().Inserted {
				t.Error("the image is still in")
			}
		})
	}
}

func TestTheHubsImageIsToldFromAnotherDrives(t *testing.T) {
	const ours = "http://hub/images/0123456789abcdefghijklmn/discovery.iso"
	var busy bool
	machine, server := behind(t, bmctest.Quirks{}, func(x exchange) string {
		body := consoleDriveFirst(x)
		if busy = busy || x.is("POST", "/2/in"); busy && x.is("GET", "/Drives/1") {
			return strings.Replace(body, `"Inserted":false`, `"Inserted":true,"Image":"theirs.iso"`, 1)
		}
		return body
	})
	must.Succeed(t, machine.Insert(ours))
	state := must.Get(machine.State())(t)
	if must.Succeed(t, machine.Eject()); state.Media != ours || server.Seen().Inserted {
		t.Errorf("the state was %+v, and the BMC saw %+v", state, server.Seen())
	}
}

func TestAMountThatIsOnlyAcceptedIsWaitedFor(t *testing.T) {
	var mount func() string
	looks := 0
	late, server := behind(t, bmctest.Quirks{}, func(x exchange) string {
		if x.is("POST", "/in") {
			mount, x.reply.Code = x.usual, http.StatusAccepted
			return ""
		}
		if mount != nil {
			if looks++; looks == 2 {
				mount()
			}
		}
		return x.usual()
	})
	if must.Succeed(t, late.Insert("http://a/b.iso")); !server.Seen().Inserted {
		t.Error("the host would have been reset before the mount")
	}

	bmc.Hurry(t)
	never, _ := behind(t, bmctest.Quirks{}, func(x exchange) string {
		if x.is("POST", "/in") {
			x.reply.Code = http.StatusAccepted
			return ""
		}
		return x.usual()
	})
	must.Contain(t, fmt.Sprint(never.Insert("http://a/b.iso")), "did not mount it")
	shy, _ := behind(t, bmctest.Quirks{}, func(x exchange) string { return strings.Replace(x.usual(), `"Inserted":true`, `"Inserted":false`, 1) })
	must.Succeed(t, shy.Insert("http://a/b.iso"))
}

func TestDrivesThatAreNotShownLeaveThePowerKnown(t *testing.T) {
	machine, _ := behind(t, bmctest.Quirks{NoLicence: true}, func(x exchange) string { return x.usual() })
	must.Succeed(t, machine.Set(bmc.On))
	if state := must.Get(machine.State())(t); !state.On || state.Drive || !strings.Contains(fmt.Sprint(state.DriveFailure), "no licence") {
		t.Errorf("the state is %+v", state)
	}
	must.Contain(t, fmt.Sprint(machine.Insert("http://a/b.iso")), "no licence")
}

func TestTheBootModeIsSentOnlyToFirmwareThatNeedsIt(t *testing.T) {
	for without, wantTold := range map[string]int{"keeps it": 0, "refuses": 1, "falls back": 1} {
		mode, told := "UEFI", 0
		machine, server := behind(t, bmctest.Quirks{}, func(x exchange) string {
			switch {
			case strings.Contains(x.sent, `Mode":"UEFI"`):
				mode, told = "UEFI", told+1
			case x.Method == "PATCH" && without == "refuses":
				return x.refuse(http.StatusBadRequest, "a field is missing")
			case x.Method == "PATCH" && without == "falls back":
				mode = "Legacy"
			}
			return strings.Replace(x.usual(), `"Boot":{`, `"Boot":{"BootSourceOverrideMode":"`+mode+`",`, 1)
		})
		must.Succeed(t, machine.BootOnce(bmc.CD, ""), machine.Set(bmc.On))
		if boots := server.Seen().Boots; mode != "UEFI" || told != wantTold || boots[0] != "Cd" {
			t.Errorf("one that %s booted %v as %s, and was told the mode %d times", without, boots, mode, told)
		}
	}
}

func TestKindsOfResetAreAlsoReadFromTheActionsInfo(t *testing.T) {
	machine, server := behind(t, bmctest.Quirks{}, func(x exchange) string {
		if x.is("GET", "/info") {
			return `{"Parameters":[{"Name":"ResetType","AllowableValues":["On","ForceOff","PowerCycle"]}]}`
		}
		return strings.Replace(x.usual(), `"ResetType@Redfish.AllowableValues"`, `"@Redfish.ActionInfo":"/info","Unread"`, 1)
	})
	if must.Succeed(t, machine.Set(bmc.On), machine.Set(bmc.Reset)); server.Seen().LastReset != "PowerCycle" {
		t.Errorf("the BMC was asked for %s", server.Seen().LastReset)
	}
}

func TestACauseThatIsOnlyAnIDIsShown(t *testing.T) {
	machine, _ := behind(t, bmctest.Quirks{}, func(x exchange) string {
		if x.Method != "PATCH" {
			return x.usual()
		}
		x.reply.Code = http.StatusBadRequest
		return `{"error":{"message":"See below.","@Message.ExtendedInfo":[{"MessageId":"iLO.2.14.UnableToModifyDuringSystemPOST","MessageArgs":["Boot"]}]}}`
	})
	must.Contain(t, fmt.Sprint(machine.BootOnce(bmc.CD, "")), "400 iLO.2.14.UnableToModifyDuringSystemPOST Boot")
}

func TestReadsShareAConnectionAndAChangeHasItsOwn(t *testing.T) {
	methods := map[string]string{}
	machine, _ := behind(t, bmctest.Quirks{}, func(x exchange) string {
		methods[x.RemoteAddr] += x.Method + " "
		return x.usual()
	})
	must.Get(machine.State())(t)
	must.Succeed(t, machine.Set(bmc.On))
	if all := fmt.Sprintf("%q", methods); !strings.Contains(all, "GET GET") || !strings.Contains(all, `"POST "`) {
		t.Errorf("the connections carried %s", all)
	}
}
