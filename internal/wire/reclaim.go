package wire

// ReclaimVariable is the environment variable that holds a Reclaim, as JSON,
// for "rackwake-agent reclaim". Its URLs are secrets.
const ReclaimVariable = "RACKWAKE_RECLAIM"

// Reclaim tells the agent, in a privileged Pod with the host's PID and network
// namespaces, which discovery system to start by kexec. On failure the agent
// exits with status 1, and the cause is the last line of its output.
type Reclaim struct {
	// Kernel and Initrd are network boot artefacts; the initrd includes the
	// overlay. A digest may be empty only for an https URL.
	Kernel OSImage `json:"kernel"`
	Initrd OSImage `json:"initrd"`
	// Arguments is the kernel's command line.
	Arguments string `json:"arguments"`
	// HubCA is PEM. It is trusted besides the system's authorities.
	HubCA string `json:"hubCA,omitempty"`
	Proxy Proxy  `json:"proxy,omitzero"`
}
