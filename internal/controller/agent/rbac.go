package agent

// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=agents;agents/status,verbs=patch
