package wire

// BootConfigPath is where the discovery Ignition puts the BootConfig.
const BootConfigPath = "/etc/rackwake/agent.json"

// TrustBundlePath is where the discovery Ignition puts the site's own CAs.
// They vouch for OS images and proxies, never for the hub.
const TrustBundlePath = "/etc/pki/ca-trust/source/anchors/assisted-infraenv-additional-trust-bundle.pem"

// NetworkPath is where the discovery Ignition of the built-in image puts the
// hosts' static networks, as netconfig.Encode writes them.
const NetworkPath = "/etc/rackwake/networks"

// ImageVolumeID is the volume name by which an agent knows the built-in image's medium.
const ImageVolumeID = "RACKWAKE_DISCOVERY"

// BootConfig tells an agent where its hub is.
type BootConfig struct {
	// HubURL is https://host:port.
	HubURL string `json:"hubURL"`
	// HubCA holds the only certificates that may vouch for the hub, as PEM.
	HubCA string `json:"hubCA"`
	// Token can register a host, and nothing else.
	Token string `json:"token"`
	// InfraEnv is namespace/name, for the console.
	InfraEnv string `json:"infraEnv"`
	Proxy    Proxy  `json:"proxy,omitzero"`
	// NTPSources are host names or addresses. Only the built-in image uses them.
	NTPSources []string `json:"ntpSources,omitempty"`
}

// Proxy holds the values of the usual three environment variables.
type Proxy struct {
	HTTP    string `json:"http,omitempty"`
	HTTPS   string `json:"https,omitempty"`
	NoProxy string `json:"noProxy,omitempty"`
}
