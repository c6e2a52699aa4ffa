package hostimage

// +kubebuilder:rbac:groups=metal3.io,resources=preprovisioningimages;preprovisioningimages/status,verbs=patch
// +kubebuilder:rbac:groups=metal3.io,resources=baremetalhosts,verbs=get;patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;patch
// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=infraenvs,verbs=get
