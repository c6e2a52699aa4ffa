package v1alpha1

// Annotations that users set.
const (
	// InstallProfileAnnotation, on an Agent or else its ClusterDeployment, names
	// an InstallProfile in the annotated object's namespace.
	InstallProfileAnnotation = "rackwake.dev/install-profile"
	// ReleaseAttemptAnnotation, on an Agent, lists install attempts (separated by
	// commas) that may be overwritten.
	ReleaseAttemptAnnotation = "rackwake.dev/release-attempt"
	// BaseImageAnnotation, on an InfraEnv, names its BaseImage.
	BaseImageAnnotation = "rackwake.dev/base-image"
	// IDAnnotation is an InfraEnv's identity. The hub sets it; changing it
	// revokes the image's URLs and its right to register hosts.
	IDAnnotation = "rackwake.dev/id"
	// ReapproveAnnotation, set to "true" on an InfraEnv, withdraws a host's
	// approval each time that it boots the discovery image.
	ReapproveAnnotation = "rackwake.dev/approve-every-boot"
	// AgentNamespacesAnnotation, on a ClusterDeployment, lists the other
	// namespaces (separated by commas) whose Agents may join it.
	AgentNamespacesAnnotation = "rackwake.dev/agent-namespaces"
)

// Metadata that only the hub writes.
const (
	// RecordAnnotation holds a host's record as JSON.
	RecordAnnotation = "rackwake.dev/record"
	// InventoryAnnotation holds a host's full inventory as JSON.
	InventoryAnnotation = "rackwake.dev/inventory"
	// SimulatedLabel is "true" on an Agent that has no hardware behind it.
	SimulatedLabel = "rackwake.dev/simulated"
)

// ConditionReady is the condition of a BaseImage.
const ConditionReady = "Ready"

// Annotations that tie a PreprovisioningImage's token to one machine. Remove
// both after replacing the machine.
const (
	// PinnedMACAnnotation is the BareMetalHost's boot MAC, else a MAC of the first host that used the image.
	PinnedMACAnnotation = "rackwake.dev/pinned-mac"
	// PinnedHostAnnotation is the ID of the first host that used the image.
	PinnedHostAnnotation = "rackwake.dev/pinned-host"
)
