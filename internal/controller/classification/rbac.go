package classification

// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=agentclassifications,verbs=list;watch;patch
// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=agents;agentclassifications/status,verbs=patch
