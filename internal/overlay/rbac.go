package overlay

// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=infraenvs,verbs=list;watch
// +kubebuilder:rbac:groups=metal3.io,resources=preprovisioningimages,verbs=list;watch
