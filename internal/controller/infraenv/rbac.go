package infraenv

// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=infraenvs;infraenvs/status,verbs=patch
// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=agents,verbs=delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
