package fleet

import "crypto/x509"

// The hub describes itself in a ConfigMap of its namespace, which holds no secret.
const (
	HubConfigMap = "rackwake-hub"
	HubURLKey    = "url"
	HubCAKey     = "ca.crt"
	// HubBootURLKey is where images are mounted from, and HubBuiltInKey lists the built-in ones by digest.
	HubBootURLKey = "bootURL"
	HubBuiltInKey = "builtInImages"
)

// PinnedLeafWarning is for a hub of which PinsOnly is true.
const PinnedLeafWarning = "hosts pin the hub's certificate itself, so its renewal will cut every host off; name the CA that issues it with --tls-ca (the chart's tls.caKey)"

// PinsOnly reports whether hosts trust this certificate and no other.
func PinsOnly(serving *x509.Certificate, pinned []*x509.Certificate) bool {
	return len(pinned) == 1 && pinned[0].Equal(serving)
}

// HealthPath answers Health on the HTTPS listener.
const HealthPath = "/health"

// Health is what only a running replica knows.
type Health struct {
	Version string `json:"version"`
	// BuiltInImages lists architectures.
	BuiltInImages []string `json:"builtInImages"`
	// FreeBytes is on the data directory's disk, or -1 if that is not known.
	FreeBytes int64 `json:"freeBytes"`
	// Leader is set on the replica that runs the controllers.
	Leader bool `json:"leader"`
}
