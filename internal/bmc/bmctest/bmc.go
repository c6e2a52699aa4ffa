// Package bmctest is a Redfish BMC for tests, with the faults that real ones have.
package bmctest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
)

// The credentials that every BMC takes.
const (
	Username = "admin"
	Password = "p4ss w:rd"
)

const systemPath = "/redfish/v1/Systems/S1"

// Quirks are ways in which a BMC differs from the best.
type Quirks struct {
	// MediaUnderManager is where older BMCs keep their drives.
	MediaUnderManager bool
	// StaleETags is how many PATCHes get 412.
	StaleETags int
	// NoMediaActions makes the drive take only PATCH.
	NoMediaActions bool
	// WantsTransfer refuses an image until it is told the protocol and the method, one refusal for each.
	WantsTransfer bool
	// BootInSettings takes the next boot device only in a resource of its own.
	BootInSettings bool
	// USBDrive is a Supermicro's, which boots only as UsbCd.
	USBDrive bool
	// FailsAfterPower changes the power, and then answers 500 until Recover is called.
	FailsAfterPower bool
	// PowerButton offers that in place of a graceful shutdown.
	PowerButton bool
	// StuckMedia refuses every eject.
	StuckMedia bool
	// NoDiskOverride refuses the disk as the next boot device.
	NoDiskOverride bool
	// NoLicence refuses to show the drives.
	NoLicence bool
	// Hangs makes it never answer.
	Hangs bool
}

// Hardware is the machine behind a BMC. Its functions may be nil.
type Hardware struct {
	Serial, UUID string
	MACs         []string
	// Start is told the one-time boot device, if any, and the mounted URL.
	Start func(device, media string)
	Stop  func()
	// Ejected is called when the drive is emptied.
	Ejected func()
}

// Seen is what has happened to a BMC.
type Seen struct {
	// LastReset is the kind of the last change of power.
	LastReset string
	On        bool
	// Image stays set after an eject, as on some real ones.
	Image    string
	Inserted bool
	// EjectedWhileOn tells of the last eject.
	EjectedWhileOn bool
	// Boots lists the device of each start: Cd, Pxe, Hdd, or None for the firmware's own order.
	Boots                            []string
	Requests, BadPasswords, Sessions int
}

// BMC serves on loopback until its test ends.
type BMC struct {
	*httptest.Server
	hardware Hardware

	mu      sync.Mutex
	quirks  Quirks
	seen    Seen
	next    string
	version int
	failing bool
	// onlyShown, if set, is the one image that the drive shows as inserted.
	onlyShown string
	// stall, if set, runs before each request.
	stall func(body)
}

// Start returns a BMC whose machine is off. Its certificate is signed by nobody known.
func Start(t testing.TB, hardware Hardware, quirks Quirks) *BMC {
	b := &BMC{hardware: hardware, quirks: quirks, next: "None"}
	// No port is used twice, since a shared hub goes on calling the BMCs of finished tests.
	listener := must.Get(proc.Listen())(t)
	b.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(b.serve), ErrorLog: log.New(io.Discard, "", 0)}}
	b.StartTLS()
	t.Cleanup(func() {
		b.CloseClientConnections()
		b.Close()
	})
	return b
}

// Address returns the BMC's address under one of Metal3's schemes.
func (b *BMC) Address(scheme string) string { return scheme + strings.TrimPrefix(b.URL, "https") }

// Seen returns what has happened so far.
func (b *BMC) Seen() Seen {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.seen
}

// Hang makes the BMC stop answering.
func (b *BMC) Hang() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.quirks.Hangs = true
}

// Recover ends the failure that followed a change of power.
func (b *BMC) Recover() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failing = false
}

// HoldMounts makes the drive show the next image as not yet inserted, until the function is called.
func (b *BMC) HoldMounts() (release func()) {
	hold := func(image string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.onlyShown = image
	}
	hold(b.Seen().Image)
	return func() { hold("") }
}

// HoldOverride stalls the next change of the boot device until release is called.
func (b *BMC) HoldOverride() (reached func() bool, release func()) {
	return b.hold(func(request body) bool { return request.Boot.BootSourceOverrideTarget != "" })
}

// HoldAll stalls every request until release is called.
func (b *BMC) HoldAll() (reached func() bool, release func()) {
	return b.hold(func(body) bool { return true })
}

func (b *BMC) hold(held func(body) bool) (reached func() bool, release func()) {
	var arrived atomic.Bool
	released := make(chan struct{})
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stall = func(request body) {
		if held(request) {
			arrived.Store(true)
			<-released
		}
	}
	return arrived.Load, sync.OnceFunc(func() { close(released) })
}

type body struct {
	ResetType, TransferProtocolType, TransferMethod string
	Image                                           *string
	Boot                                            struct{ BootSourceOverrideTarget string }
}

func (b *BMC) serve(w http.ResponseWriter, r *http.Request) {
	var request body
	_ = json.NewDecoder(r.Body).Decode(&request) // A GET has none.
	b.mu.Lock()
	if b.seen.Requests++; b.quirks.Hangs {
		b.mu.Unlock()
		<-r.Context().Done()
		return
	}
	if stall := b.stall; stall != nil {
		b.mu.Unlock()
		stall(request)
		b.mu.Lock()
	}
	defer b.mu.Unlock()
	path, status, answer := strings.TrimSuffix(r.URL.Path, "/"), http.StatusNotFound, "there is no such resource"
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", fmt.Sprintf(`"%d"`, b.version))
	switch user, password, _ := r.BasicAuth(); {
	case strings.HasSuffix(path, "/Sessions"):
		b.seen.Sessions++
		status, answer = http.StatusServiceUnavailable, "all sessions are in use"
	case path != "/redfish/v1" && (user != Username || password != Password):
		b.seen.BadPasswords++
		status, answer = http.StatusUnauthorized, "who is that"
	case b.failing:
		status, answer = http.StatusInternalServerError, "something is still wrong"
	case b.quirks.NoLicence && path == b.drives():
		status, answer = http.StatusForbidden, "no licence"
	case r.Method == http.MethodGet && b.resource(path) != "":
		_, _ = fmt.Fprintf(w, `{"@odata.id":%q,"Id":%q,"Name":"test",%s}`, path, path[strings.LastIndex(path, "/")+1:], b.resource(path))
		return
	case r.Method == http.MethodPatch && (b.quirks.StaleETags > 0 || r.Header.Get("If-Match") != w.Header().Get("ETag") && r.Header.Get("If-Match") != "*"):
		b.quirks.StaleETags--
		b.version++
		status, answer = http.StatusPreconditionFailed, "the resource has changed"
	case r.Method != http.MethodGet:
		switch answer = b.change(path, request); {
		case answer != "":
			status = http.StatusBadRequest
		case b.quirks.FailsAfterPower && request.ResetType != "":
			b.failing, status, answer = true, http.StatusInternalServerError, "something went wrong"
		default:
			b.version++
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"error":{"code":"Base.1.0.GeneralError","message":%q}}`, answer)
}

func (b *BMC) drives() string {
	if b.quirks.MediaUnderManager {
		return "/redfish/v1/Managers/M1/Drives"
	}
	return systemPath + "/Drives"
}

func ref(path string) string { return fmt.Sprintf(`{"@odata.id":%q}`, path) }

func collection(paths ...string) string {
	for i := range paths {
		paths[i] = ref(paths[i])
	}
	return fmt.Sprintf(`"Members@odata.count":%d,"Members":[%s]`, len(paths), strings.Join(paths, ","))
}

func (b *BMC) resource(path string) string {
	media := map[bool]string{b.quirks.MediaUnderManager: `"VirtualMedia":` + ref(b.drives()) + ","}
	var cards []string
	for i, mac := range b.hardware.MACs {
		if cards = append(cards, fmt.Sprint(systemPath, "/NICs/", i)); path == cards[i] {
			return fmt.Sprintf(`"MACAddress":%q,"LinkStatus":"LinkUp"`, strings.ToUpper(mac))
		}
	}
	actions := fmt.Sprintf(`,"Actions":{"#VirtualMedia.InsertMedia":{"target":"%s/in"},"#VirtualMedia.EjectMedia":{"target":"%[1]s/out"}}`, path)
	if b.quirks.NoMediaActions {
		actions = ""
	}
	vendor := `"Manufacturer":"Test",`
	if b.quirks.USBDrive {
		vendor = `"Manufacturer":"Supermicro",`
	}
	if b.quirks.BootInSettings {
		vendor += `"@Redfish.Settings":{"SettingsObject":` + ref(systemPath+"/Pending") + "},"
	}
	return map[string]string{
		systemPath + "/Pending":   `"Boot":{}`,
		"/redfish/v1":             `"RedfishVersion":"1.11.0","Systems":` + ref("/redfish/v1/Systems") + `,"Managers":` + ref("/redfish/v1/Managers") + `,"Links":{"Sessions":` + ref("/redfish/v1/Sessions") + `}`,
		"/redfish/v1/Systems":     collection(systemPath),
		"/redfish/v1/Managers":    collection("/redfish/v1/Managers/M1"),
		"/redfish/v1/Managers/M1": media[true] + `"ManagerType":"BMC"`,
		systemPath: vendor + media[false] + fmt.Sprintf(`"PowerState":%q,"SerialNumber":%q,"UUID":%q,"EthernetInterfaces":%s,"Links":{"ManagedBy":[%s]},`+
			`"Boot":{"BootSourceOverrideTarget":%q,"BootSourceOverrideTarget@Redfish.AllowableValues":["None","Pxe","Cd","UsbCd","Hdd"]},`+
			`"Actions":{"#ComputerSystem.Reset":{"target":"%s/power","ResetType@Redfish.AllowableValues":["On","ForceOff",%q,"ForceRestart"]}}`,
			map[bool]string{true: "On", false: "Off"}[b.seen.On], b.hardware.Serial, b.hardware.UUID, ref(systemPath+"/NICs"), ref("/redfish/v1/Managers/M1"), b.next, systemPath,
			map[bool]string{true: "PushPowerButton", false: "GracefulShutdown"}[b.quirks.PowerButton]),
		systemPath + "/NICs": collection(cards...),
		b.drives():           collection(b.drives()+"/1", b.drives()+"/2"),
		b.drives() + "/1":    `"MediaTypes":["Floppy","USBStick"],"Inserted":false`,
		b.drives() + "/2":    fmt.Sprintf(`"MediaTypes":["CD","DVD"],"Image":%q,"Inserted":%t`, b.seen.Image, b.seen.Inserted && cmp.Or(b.onlyShown, b.seen.Image) == b.seen.Image) + actions,
	}[path]
}

// change returns why it refuses, or "".
func (b *BMC) change(path string, request body) string {
	patched, acted := b.quirks.NoMediaActions && path == b.drives()+"/2", !b.quirks.NoMediaActions
	switch {
	case b.quirks.NoDiskOverride && request.Boot.BootSourceOverrideTarget == "Hdd":
		return "that device cannot be chosen"
	case path == systemPath && !b.quirks.BootInSettings, path == systemPath+"/Pending":
		if b.next = request.Boot.BootSourceOverrideTarget; b.quirks.USBDrive {
			b.next = strings.NewReplacer("UsbCd", "Cd", "Cd", "None").Replace(b.next)
		}
	case request.Image != nil && b.quirks.WantsTransfer && request.TransferProtocolType != "HTTP":
		return "TransferProtocolType is missing"
	case request.Image != nil && b.quirks.WantsTransfer && request.TransferMethod != "Stream":
		return "TransferMethod is missing"
	case path == systemPath+"/power":
		return b.power(request.ResetType)
	case request.Image != nil && (patched || acted && path == b.drives()+"/2/in"):
		if b.seen.Inserted {
			return "the drive is in use; cannot mount " + *request.Image
		}
		b.seen.Image, b.seen.Inserted = *request.Image, true
	case patched || acted && path == b.drives()+"/2/out":
		if !b.seen.Inserted {
			return "the drive is empty"
		} else if b.quirks.StuckMedia {
			return "the drive is locked"
		}
		if b.seen.Inserted, b.seen.EjectedWhileOn = false, b.seen.On; b.hardware.Ejected != nil {
			b.hardware.Ejected()
		}
	default:
		return "that cannot be changed"
	}
	return ""
}

func (b *BMC) power(kind string) string {
	if (kind == "On") == b.seen.On {
		return "the machine is not in a state for " + kind
	}
	if b.seen.LastReset = kind; b.seen.On && b.hardware.Stop != nil {
		b.hardware.Stop()
	}
	if b.seen.On = kind == "On" || kind == "ForceRestart"; !b.seen.On {
		return ""
	}
	device, media := b.next, ""
	if b.next, b.seen.Boots = "None", append(b.seen.Boots, device); b.seen.Inserted {
		media = b.seen.Image
	}
	if b.hardware.Start != nil {
		b.hardware.Start(device, media)
	}
	return ""
}
