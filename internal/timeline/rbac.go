package timeline

// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=agents,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
