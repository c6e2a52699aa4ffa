// Package bmc controls a machine's power and boot device over Redfish or IPMI.
package bmc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/usertext"
)

// Timeout bounds one request to a BMC.
const Timeout = 30 * time.Second

// ErrCredentials must not be retried: BMCs lock an account after a few failures.
var ErrCredentials = errors.New("the BMC refused the user name or password")

// ErrNoDrive ends a sentence about a BMC that cannot mount an image.
var ErrNoDrive = errors.New("has no virtual CD drive; check its licence, or use the scheme redfish and network boot")

// Unreachable is the error for a BMC that gave no answer that could be read.
type Unreachable struct {
	error
	// Untrusted is set if it is there, and its certificate was refused.
	Untrusted bool
}

// Access is all that is needed to reach a BMC.
type Access struct {
	Address
	Username, Password string
	// Insecure accepts any certificate.
	Insecure bool
}

// Fingerprint differs for any other access, and holds the password. Digests of it are stored, so its form is fixed.
func (a Access) Fingerprint() []byte {
	const form = "bmc.Access{Address:bmc.Address{IPMI:%t, VirtualMedia:%t, Host:%q, System:%q}, Username:%q, Password:%q, Insecure:%t}%s"
	return fmt.Appendf(nil, form, a.IPMI, a.VirtualMedia, a.Host, a.System, a.Username, a.Password, a.Insecure, a.Privilege)
}

// State is what a BMC says now.
type State struct {
	On bool
	// Media is the URL in the virtual drive, if one is inserted.
	Media string
	// Drive reports whether there is a virtual CD drive.
	Drive bool
	// DriveFailure is the BMC's refusal to show its drives, which does not stand in the way of its power.
	DriveFailure error
}

// Identity is how a BMC describes its machine. Any part may be missing.
type Identity struct {
	Serials []string `json:"serials,omitempty"`
	UUID    string   `json:"uuid,omitempty"`
	// MACs are in lower case, those with a link first.
	MACs []string `json:"macs,omitempty"`
}

// Device is where a machine boots from.
type Device string

// The devices, as Redfish spells them.
const (
	CD      Device = "Cd"
	Network Device = "Pxe"
	Disk    Device = "Hdd"
)

// Power is a change of power.
type Power int

// The changes.
const (
	On Power = iota
	Off
	// Shutdown asks the operating system to turn the machine off.
	Shutdown
	Reset
)

// Machine is one conversation with a BMC. It lasts as long as the context that opened it.
type Machine interface {
	State() (State, error)
	Identity() (Identity, error)
	// Serials is the part of Identity that is quick to read.
	Serials() ([]string, error)
	// Insert replaces what is in the virtual drive, and Eject empties it if it is not empty.
	Insert(url string) error
	Eject() error
	// BootOnce chooses the device of the next boot. Mode is UEFI, Legacy, or empty to leave that alone.
	BootOnce(device Device, mode string) error
	Set(Power) error
	Close()
}

// Open returns a Machine. It may or may not have spoken to the BMC yet.
func Open(ctx context.Context, access Access) (Machine, error) {
	if access.IPMI {
		return &ipmi{ctx: ctx, access: access}, nil
	}
	return openRedfish(ctx, access)
}

// Credentials reads a Secret's data. An editor's last newline is no part of a password.
func Credentials(data map[string][]byte) (username, password string, err error) {
	username = strings.TrimSpace(string(usertext.Clean(data["username"])))
	password = strings.TrimRight(string(usertext.Clean(data["password"])), "\n")
	if username == "" || password == "" {
		err = errors.New("it needs the keys username and password; add them")
	}
	return username, password, err
}

// noEffect marks the failure of a request that was refused, or never sent.
type noEffect struct{ error }

func (e noEffect) Unwrap() error { return e.error }

// Answered reports whether an error is the BMC's own answer, so that other requests may still work.
func Answered(err error) bool { return statusOf(err) != 0 }

// Declined reports whether a request surely had no effect. A BMC, or a proxy before it, may answer 500, 502 or 504 after the deed.
func Declined(err error) bool {
	status := statusOf(err)
	refused := status != 0 && status < http.StatusInternalServerError || status == http.StatusNotImplemented || status == http.StatusServiceUnavailable
	return refused || errors.Is(err, ErrCredentials) || errors.As(err, &noEffect{})
}
