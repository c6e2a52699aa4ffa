// Package wire defines what the hub and its agents say to each other.
//
// Old agents live on in old images, so fields and routes are only ever added,
// and both sides ignore fields that they do not know.
package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"time"
)

// Protocol is the version that this build speaks.
const Protocol = 1

// PollTimeout is how long the hub holds a poll that has no news.
const PollTimeout = 25 * time.Second

// Size limits of request bodies.
const (
	MaxInventoryBytes = 2 << 20
	MaxMessageBytes   = 16 << 10
	MaxLogBytes       = 512 << 10
)

// RegisterPath takes a POST of Registration, with the image's token as bearer,
// and answers Registered. Repeating a registration is harmless.
const RegisterPath = "/agent/v1/register"

// HostsPath is the prefix of every route that belongs to one host.
const HostsPath = "/agent/v1/hosts/"

// Action is the last segment of a host's route. All but ActionCallHome take
// the host's secret as bearer.
type Action string

// The routes of a host.
const (
	// ActionDesired is a GET that answers Desired. With the query parameter
	// "revision" it waits for a different revision, or for PollTimeout.
	ActionDesired Action = "desired"
	// ActionInventory is a PUT of Inventory.
	ActionInventory Action = "inventory"
	// ActionClaim is a POST of Claim that answers Grant.
	ActionClaim Action = "claim"
	// ActionProgress is a POST of Progress.
	ActionProgress Action = "progress"
	// ActionLogs is a PUT of the newest part of this boot's log, as plain text.
	// It follows a failure and precedes a reboot, and a refusal holds up neither.
	ActionLogs Action = "logs"
	// ActionEndpoint is a GET that answers Endpoint, while Desired names a test.
	ActionEndpoint Action = "endpoint"
	// ActionEndpointResult is a POST of EndpointResult.
	ActionEndpointResult Action = "endpoint-result"
	// ActionEraseClaim is a POST of EraseClaim, whose success is the leave to erase.
	ActionEraseClaim Action = "erase-claim"
	// ActionEraseResult is a POST of EraseResult.
	ActionEraseResult Action = "erase-result"
	// ActionCallHome is an empty POST from the installed system, with the
	// attempt's single-use token as bearer.
	ActionCallHome Action = "call-home"
)

// HostPath returns the route of one host's action.
func HostPath(namespace, name string, action Action) string {
	return HostsPath + url.PathEscape(namespace) + "/" + url.PathEscape(name) + "/" + string(action)
}

// HashSecret returns the form in which the hub stores a credential.
func HashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Registration announces one boot of one host.
type Registration struct {
	Protocol     int    `json:"protocol"`
	AgentVersion string `json:"agentVersion,omitempty"`
	// HostID is a lower-case UUID derived from the hardware.
	HostID string `json:"hostID"`
	// BootID is random, and new for every run of the agent.
	BootID string `json:"bootID"`
	// SecretHash is HashSecret of the credential that this boot made for itself.
	SecretHash string `json:"secretHash"`
	// Clock is the host's idea of the time, which may be years out.
	Clock     time.Time `json:"clock"`
	Simulated bool      `json:"simulated,omitempty"`
	Inventory Inventory `json:"inventory"`
	// Features lists what this boot can do that not every agent can.
	Features []Feature `json:"features,omitempty"`
}

// Feature is an ability of an agent or of the system that it runs on.
type Feature string

// FeatureCoreOSInstaller means that the live system has coreos-installer.
const FeatureCoreOSInstaller Feature = "coreos-installer"

// Registered names the host's Agent. The name differs from the host ID when
// other hardware already holds that ID.
type Registered struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Desired is what the hub wants of a host now. It is a state, not a command:
// seeing it twice must do nothing twice.
type Desired struct {
	// Revision is opaque, and changes exactly when another field does.
	Revision string `json:"revision"`
	// Hostname, State and StateInfo are for the console.
	Hostname  string `json:"hostname,omitempty"`
	State     string `json:"state,omitempty"`
	StateInfo string `json:"stateInfo,omitempty"`
	// Install is present while this boot may claim an attempt, or holds one.
	Install *Offer `json:"install,omitempty"`
	// EndpointTest asks the host to try its Ignition endpoint. It is an opaque ID
	// that changes when the endpoint does. The host tries until it succeeds, and
	// reports each outcome that differs from the last.
	EndpointTest string `json:"endpointTest,omitempty"`
	// Erase is present while this boot may claim an erasure, or holds one.
	Erase *Erasure `json:"erase,omitempty"`
}

// Problem is the body of every answer with a status of 400 or more.
//
// 401 on a host's route means that the hub does not know this boot, and the
// agent registers again. 409 is a final refusal. 429 and 5xx may be retried,
// not before Retry-After.
type Problem struct {
	Message string `json:"message"`
}
