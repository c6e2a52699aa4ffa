package baremetalhost

// +kubebuilder:rbac:groups=metal3.io,resources=baremetalhosts;baremetalhosts/status,verbs=patch
// +kubebuilder:rbac:groups=metal3.io,resources=preprovisioningimages,verbs=create;patch;delete
// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=agents,verbs=patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
