package v1beta1

// Finalizers.
const (
	InfraEnvFinalizer = "infraenv.agent-install.openshift.io/ai-deprovision"
	AgentFinalizer    = "agent.agent-install.openshift.io/ai-deprovision"
)

// Labels and annotations.
const (
	// InfraEnvLabel names an InfraEnv in the object's own namespace.
	InfraEnvLabel = "infraenvs.agent-install.openshift.io"
	// ClusterNamespaceLabel is the bound ClusterDeployment's namespace, or empty.
	ClusterNamespaceLabel = "agent-install.openshift.io/clusterdeployment-namespace"
	// InventoryPrefix starts the labels that are derived from the inventory.
	InventoryPrefix = "inventory.agent-install.openshift.io/"
	// InventoryVersionAnnotation gives the version of that set of labels.
	InventoryVersionAnnotation = InventoryPrefix + "version"
	// SkipSpokeCleanupAnnotation leaves the target cluster alone when an Agent goes.
	SkipSpokeCleanupAnnotation = "agent.agent-install.openshift.io/skip-spoke-cleanup"
	// StateAnnotation is where the assisted installer keeps a copy of a host's state.
	StateAnnotation = "agent.agent-install.openshift.io/state"
	// PropagateNodeLabelsAnnotation, on an InfraEnv, lists those of its labels that new Agents get as nodeLabels.
	PropagateNodeLabelsAnnotation = "infraenv.agent-install.openshift.io/propagate-node-labels"
	// InheritedNodeLabelsAnnotation lists the nodeLabels that an Agent got in that way.
	InheritedNodeLabelsAnnotation = "agent.agent-install.openshift.io/inherited-node-labels"
	// BareMetalHostLabel names an Agent's BareMetalHost.
	BareMetalHostLabel = "agent-install.openshift.io/bmh"
	// WatchLabel marks the Secrets that the hub caches.
	WatchLabel = "agent-install.openshift.io/watch"
	// BackupLabel marks Secrets that belong in a backup.
	BackupLabel = "cluster.open-cluster-management.io/backup"
)

// The condition of an InfraEnv, and its reasons.
const (
	ConditionImageCreated = "ImageCreated"

	ReasonInfraEnvAvailable        = "InfraEnvAvailable"
	ReasonImageCreationError       = "ImageCreationError"
	ReasonMissingClusterDeployment = "MissingClusterDeployment"
)

// The conditions of an Agent.
const (
	ConditionSpecSynced      = "SpecSynced"
	ConditionConnected       = "Connected"
	ConditionRequirementsMet = "RequirementsMet"
	ConditionValidated       = "Validated"
	ConditionInstalled       = "Installed"
	ConditionBound           = "Bound"
	ConditionCleanup         = "Cleanup"
)

// The reasons of an Agent's conditions.
const (
	ReasonSyncOK       = "SyncOK"
	ReasonInputError   = "InputError"
	ReasonBackendError = "BackendError"

	ReasonAgentIsConnected    = "AgentIsConnected"
	ReasonAgentIsDisconnected = "AgentIsDisconnected"

	ReasonAgentIsReady             = "AgentIsReady"
	ReasonAgentNotReady            = "AgentNotReady"
	ReasonAgentIsNotApproved       = "AgentIsNotApproved"
	ReasonAgentAlreadyInstalling   = "AgentAlreadyInstalling"
	ReasonAgentInstallationStopped = "AgentInstallationStopped"

	ReasonValidationsPassing = "ValidationsPassing"
	ReasonValidationsFailing = "ValidationsFailing"
	ReasonValidationsUnknown = "ValidationsUnknown"

	ReasonInstallationNotStarted = "InstallationNotStarted"
	ReasonInstallationInProgress = "InstallationInProgress"
	ReasonInstallationCompleted  = "InstallationCompleted"
	ReasonInstallationFailed     = "InstallationFailed"

	ReasonBound                      = "Bound"
	ReasonUnbound                    = "Unbound"
	ReasonUnbinding                  = "Unbinding"
	ReasonUnbindingPendingUserAction = "UnbindingPendingUserAction"

	ReasonNotAvailable  = "NotAvailable"
	ReasonCleanupFailed = "CleanupFailed"
)

// HostState is the value of an Agent's status.debugInfo.state.
type HostState string

// The states of a host.
const (
	StateDiscoveringUnbound  HostState = "discovering-unbound"
	StateDisconnectedUnbound HostState = "disconnected-unbound"
	StateInsufficientUnbound HostState = "insufficient-unbound"
	StateKnownUnbound        HostState = "known-unbound"

	StateDiscovering  HostState = "discovering"
	StateDisconnected HostState = "disconnected"
	StateInsufficient HostState = "insufficient"
	StateKnown        HostState = "known"

	StateInstalling                  HostState = "installing"
	StateInstallingInProgress        HostState = "installing-in-progress"
	StateInstallingPendingUserAction HostState = "installing-pending-user-action"
	StateInstalled                   HostState = "installed"
	StateAddedToExistingCluster      HostState = "added-to-existing-cluster"
	StateError                       HostState = "error"

	StateReclaiming                 HostState = "reclaiming"
	StateReclaimingRebooting        HostState = "reclaiming-rebooting"
	StateUnbindingPendingUserAction HostState = "unbinding-pending-user-action"
)
