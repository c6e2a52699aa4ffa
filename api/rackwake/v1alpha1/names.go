package v1alpha1

// Annotations that users set.
const (
	// InstallProfileAnnotation, on an Agent or else its ClusterDeployment, names
	// an InstallProfile in the annotated object's namespace.
	InstallProfileAnnotation = "rackwake.dev/install-profile"
	// InstalledNetworkAnnotation, on an Agent that an OpenStackBaremetalSet has claimed, is the network of its installed system. The hub writes it.
	InstalledNetworkAnnotation = "rackwake.dev/installed-network"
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

// Erasing an unbound host's disks takes a request and then its confirmation.
const (
	// EraseDisksAnnotation lists the disks by ID, separated by commas.
	EraseDisksAnnotation = "rackwake.dev/erase-disks"
	// EraseMethodAnnotation is Signatures, which is the default, or Overwrite.
	EraseMethodAnnotation = "rackwake.dev/erase-method"
	// ConfirmEraseAnnotation repeats the ID that the condition DisksErased shows.
	ConfirmEraseAnnotation = "rackwake.dev/confirm-erase"

	ConditionDisksErased = "DisksErased"

	ReasonEraseRefused     = "EraseRefused"
	ReasonEraseUnconfirmed = "EraseUnconfirmed"
	ReasonErasing          = "Erasing"
	ReasonErased           = "Erased"
	ReasonEraseFailed      = "EraseFailed"
)

// Annotations of BareMetalHosts and their images.
const (
	// BMCRecordAnnotation is the hub's own.
	BMCRecordAnnotation = "rackwake.dev/bmc-record"
	// RetryBMCAnnotation asks for one more try with credentials that were refused. The hub removes it.
	RetryBMCAnnotation = "rackwake.dev/retry-bmc"
	// SerialAnnotation is the serial number that the machine must have. A BMC that reports another is not used.
	SerialAnnotation = "rackwake.dev/serial"
	// MachineAnnotation names the BareMetalHost for which the hub made a PreprovisioningImage.
	MachineAnnotation = "rackwake.dev/bare-metal-host"
	// InfraEnvIDAnnotation is the ID that an image's InfraEnv had when the image got its own. Revoking the one revokes the other.
	InfraEnvIDAnnotation = "rackwake.dev/infraenv-id"
	// PinnedMarksAnnotation lists MACs, serial numbers and UUIDs, one of which the image's host must have.
	PinnedMarksAnnotation = "rackwake.dev/pinned-marks"
	// CardsAnnotation lists the MACs that the BMC of the image's host reports. They choose its networks.
	CardsAnnotation = "rackwake.dev/cards"
)
