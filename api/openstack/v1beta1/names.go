package v1beta1

// Labels that tie an object to the one for which it was made.
const (
	OwnerUIDLabel       = Group + "/uid"
	OwnerNameLabel      = Group + "/name"
	OwnerNamespaceLabel = Group + "/namespace"
	ControllerLabel     = Group + "/controller"
)

// Values of ControllerLabel.
const (
	GeneratorController    = "osp-openstackconfiggenerator"
	NetConfigController    = "osp-openstacknetconfig"
	ControlPlaneController = "osp-controlplane"
	VMSetController        = "osp-vmset"
	BaremetalSetController = "osp-baremetalset"
)

// Other labels.
const (
	// GeneratorInputLabel is "true" on a generator's ConfigMaps.
	GeneratorInputLabel = "playbook-generator-input"
	// HostnameLabel, on a claimed Agent, is its name in the overcloud.
	HostnameLabel = Group + "/osphostname"

	NetNameLabel         = "ooo-netname"
	NetNameLowerLabel    = "ooo-netname-lower"
	SubnetNameLabel      = "ooo-subnetname"
	ControlPlaneNetLabel = "ooo-ctlplane-network"
)

// Annotations that users set.
const (
	// DeleteHostAnnotation, set to "true" on an Agent, lets its set release it when the count is lowered.
	DeleteHostAnnotation = Group + "/delete-host"
	// DeleteHostsAnnotation, on a set, does the same for host names (separated by commas) that have no Agent.
	DeleteHostsAnnotation = "rackwake.dev/delete-hosts"
	// ImageDigestAnnotation, on an OpenStackBaremetalSet, is the SHA-256 of its image.
	ImageDigestAnnotation = "rackwake.dev/image-sha256"
)

// Annotations that the hub writes. They outlast status, so that a restore in any order changes nothing.
const (
	// RecordsAnnotation lists the objects (separated by commas) that hold what was given
	// out for this one. While one of them is missing, the hub waits and makes no other.
	RecordsAnnotation = "rackwake.dev/records"
	// ClaimsAnnotation, on an OpenStackBaremetalSet, maps host names to Agents, as JSON.
	ClaimsAnnotation = "rackwake.dev/claims"
	// FormerAddressesAnnotation, on an OpenStackNet, lists ADDRESS=HOST for each address that a host may still use.
	FormerAddressesAnnotation = "rackwake.dev/former-addresses"
	// ServedRoleAnnotation, on an OpenStackIPSet that a user wrote, lists the roles whose addresses it holds: one, unless an edit is refused.
	ServedRoleAnnotation = "rackwake.dev/served-role"
)

// Finalizers.
const (
	NetConfigFinalizer    = "openstacknetconfig." + Group
	NetFinalizer          = "openstacknet." + Group
	MACAddressFinalizer   = "openstackmacaddress." + Group
	IPSetFinalizer        = "openstackipset." + Group
	ControlPlaneFinalizer = "openstackcontrolplane." + Group
	VMSetFinalizer        = "openstackvmsets." + Group + "/virtualmachine"
	BaremetalSetFinalizer = "baremetalset." + Group
)

// Fixed names.
const (
	PasswordsSecret = "tripleo-passwords"
	PasswordsKey    = "tripleo-overcloud-passwords.yaml"
	// ControlPlaneRole holds the virtual address of each network.
	ControlPlaneRole = "ControlPlane"
	// Unassigned is the hostRef of a name with no machine.
	Unassigned = "unassigned"
)

// States, which are also the types of conditions.
const (
	StateWaiting        = "Waiting"
	StateInitializing   = "Initializing"
	StateGenerating     = "Generating"
	StateFinished       = "Finished"
	StateError          = "Error"
	StateConfigured     = "Configured"
	StateCreated        = "Created"
	StateEmpty          = "Empty"
	StateProvisioning   = "Provisioning"
	StateProvisioned    = "Provisioned"
	StateDeprovisioning = "Deprovisioning"
	StateInsufficient   = "Insufficient availability"
)

// States of an OpenStackBackupRequest that pause a generator.
const (
	BackupSaving    = "Saving"
	BackupLoading   = "Loading"
	BackupQuiescing = "Quiescing"
)

// Reasons of a generator's conditions.
const (
	ReasonCtlPlaneNotFound               = "CtlPlaneNotFound"
	ReasonCtlPlaneNotSupportedVersion    = "CtlPlaneNotSupportedVersion"
	ReasonConfigMapNotFound              = "ConfigMapNotFound"
	ReasonCAConfigMapMissing             = "CAConfigMapMissing"
	ReasonConfigGeneratorInputLabelError = "ConfigGeneratorInputLabelError"
	ReasonRenderEnvFilesError            = "RenderEnvFilesError"
	ReasonClusterServiceIPError          = "ClusterServiceIPError"
	ReasonCustomRolesNotFound            = "CustomRolesNotFound"
	ReasonVMInstanceListError            = "VMInstanceListError"
	ReasonFencingTemplateError           = "FencingTemplateError"
	ReasonConfigMapCreateError           = "ConfigMapCreateError"
	ReasonConfigMapHashError             = "ConfigMapHashError"
	ReasonEphemeralHeatUpdated           = "EphemeralHeatUpdated"
	ReasonEphemeralHeatLaunch            = "EphemeralHeatLaunch"
	ReasonConfigMapUpdated               = "ConfigMapUpdated"
	ReasonConfigMapHashChanged           = "ConfigMapHashChanged"
	ReasonWaitingNodesProvisioned        = "WaitingNodesProvisioned"
	ReasonJobCreated                     = "JobCreated"
	ReasonConfigCreate                   = "ConfigCreate"
	ReasonJobFailed                      = "JobFailed"
	ReasonCtlplaneExportFailed           = "CtlplaneExportFailed"
	ReasonJobDelete                      = "JobDelete"
	ReasonEphemeralHeatDelete            = "EphemeralHeatDelete"
	ReasonGitSyncError                   = "GitSyncError"
	ReasonJobFinished                    = "JobFinished"
)

// Reasons of the other kinds' conditions.
const (
	ReasonConfigured            = "Configured"
	ReasonReserved              = "Reserved"
	ReasonReserving             = "Reserving"
	ReasonMACAddressesCreated   = "MACAddressesCreated"
	ReasonInvalidSpec           = "InvalidSpec"
	ReasonAmbiguous             = "Ambiguous"
	ReasonNetConfigNotFound     = "NetConfigNotFound"
	ReasonNetNotFound           = "NetNotFound"
	ReasonRecordMissing         = "RecordMissing"
	ReasonPoolExhausted         = "PoolExhausted"
	ReasonAddressConflict       = "AddressConflict"
	ReasonInUse                 = "InUse"
	ReasonHostsNotMarked        = "HostsNotMarked"
	ReasonNoHostsRequested      = "NoHostsRequested"
	ReasonNoVirtualMachines     = "NoVirtualMachines"
	ReasonVMSetsNotReady        = "VMSetsNotReady"
	ReasonPasswordsError        = "PasswordsError"
	ReasonSecretMissing         = "SecretMissing"
	ReasonInsufficientHosts     = "InsufficientHosts"
	ReasonBaremetalHostNotFound = "BaremetalHostNotFound"
	ReasonInstallFailed         = "InstallFailed"
	ReasonInstalling            = "Installing"
	ReasonPaused                = "Paused"
	ReasonProvisioned           = "Provisioned"
	ReasonReleasing             = "Releasing"
)
