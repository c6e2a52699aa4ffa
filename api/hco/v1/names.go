package v1

// Names of the kind.
const (
	Kind    = "HyperConverged"
	CRDName = "hyperconvergeds.hco.kubevirt.io"
)

// Annotations that users set.
const (
	// ClusterAnnotation names a ClusterDeployment, in the same namespace, whose cluster gets the stack.
	ClusterAnnotation = "rackwake.dev/cluster"
	// NamespaceAnnotation names the operands' namespace, where it differs from the object's own.
	NamespaceAnnotation = "rackwake.dev/namespace"
	// KeepOperandsAnnotation, set to "true", makes the object's deletion leave the stack running.
	KeepOperandsAnnotation = "rackwake.dev/keep-operands"
	// OVSAnnotation, set to "true", deploys Open vSwitch.
	OVSAnnotation = "deployOVS"
	// TuningAnnotation holds {"qps": N, "burst": N} for the tuning policy "annotation".
	TuningAnnotation = "hco.kubevirt.io/tuningPolicy"
	// ImportEnableAnnotation, set to "false" on an import template, drops it.
	ImportEnableAnnotation = "dataimportcrontemplate.kubevirt.io/enable"
)

// Metadata that only the hub writes.
const (
	// InstalledAnnotation records where the stack is, as CLUSTER/NAMESPACE. The hub's own cluster has no name.
	InstalledAnnotation = "rackwake.dev/installed-in"
	// OwnerAnnotation, on an operand, names its HyperConverged as NAMESPACE/NAME.
	OwnerAnnotation = "rackwake.dev/hyperconverged"
	// WantedAnnotation, on an operand, is a digest of what was last asked of it.
	WantedAnnotation = "rackwake.dev/wanted"

	Finalizer = "kubevirt.io/hyperconverged"
	// FormerFinalizer is only ever removed.
	FormerFinalizer = "hyperconvergeds.hco.kubevirt.io"
)

// Types of condition.
const (
	ConditionReconcileComplete = "ReconcileComplete"
	ConditionAvailable         = "Available"
	ConditionProgressing       = "Progressing"
	ConditionDegraded          = "Degraded"
	ConditionUpgradeable       = "Upgradeable"
	ConditionTainted           = "TaintedConfiguration"
)

// Reasons that name no operand.
const (
	ReasonInit           = "Init"
	ReasonCompleted      = "ReconcileCompleted"
	ReasonFailed         = "ReconcileFailed"
	ReasonInvalidRequest = "InvalidRequest"
	ReasonStatusUnknown  = "StatusUnknown"
	ReasonUnreachable    = "ClusterUnreachable"
	ReasonDegraded       = "HCODegraded"
	ReasonProgressing    = "HCOProgressing"
	ReasonUpgrading      = "HCOUpgrading"
	ReasonUninstalling   = "HCOUninstalling"
	ReasonBlocked        = "UninstallBlocked"
	ReasonTainted        = "UnsupportedFeatureAnnotation"
)

// Values of status.systemHealthStatus.
const (
	HealthHealthy = "healthy"
	HealthWarning = "warning"
	HealthError   = "error"
)

// Values of uninstallStrategy.
const (
	BlockUninstall  = "BlockUninstallIfWorkloadsExist"
	RemoveWorkloads = "RemoveWorkloads"
)

// OperatorVersionName is our entry in status.versions.
const OperatorVersionName = "operator"
