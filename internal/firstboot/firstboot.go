// Package firstboot renders what an installed system reads when it first starts.
package firstboot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/rackwake/rackwake/internal/wire"
)

// Input is what an install freezes when it is offered.
type Input struct {
	Hostname string
	SSHKeys  []string
	// TrustBundle is PEM.
	TrustBundle string
	// UserData has passed CleanUserData, or for Ignition, ignition.Parse.
	UserData []byte
	// Network is cloud-init's network-config, or NetworkManager keyfiles. With none, the system uses DHCP.
	Network []wire.File
	// Inventory says which cards get DHCP under cloud-init if there is no Network. It is not frozen, since leases come and go.
	Inventory wire.Inventory `json:"-"`
	// Override is the Agent's own Ignition.
	Override string

	// One of these says how the system makes itself known.
	Kubeadm  *Kubeadm
	CallHome *CallHome
	Pointer  *Pointer
}

// Kubeadm is where to join.
type Kubeadm struct {
	Endpoint string
	CAHashes []string
}

// CallHome is where a system that joins nothing says that it runs.
type CallHome struct {
	URL string
	// CA is PEM.
	CA    string
	Proxy wire.Proxy
}

// Pointer is where an OpenShift node gets its real configuration.
type Pointer struct {
	URL string
	// CA is PEM.
	CA      string
	Headers map[string]string
}

// Secrets belong to one attempt, and are read at the time of use.
type Secrets struct {
	Attempt string
	// Token is the bootstrap token, the call-home token or the Ignition endpoint's.
	Token string
}

// Digest covers all that the files are rendered from, secrets aside.
func (in *Input) Digest() string {
	data, _ := json.Marshal(in) // Strings and bytes always marshal.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// KeylessDigest is Digest without the hub's CA, which a rotation of its keys changes. It is "" for an input that has none.
func (in *Input) KeylessDigest() string {
	if in.CallHome == nil {
		return ""
	}
	keyless := *in
	keyless.CallHome = new(*in.CallHome)
	keyless.CallHome.CA = ""
	return keyless.Digest()
}
