package netboot

// +kubebuilder:rbac:groups=metal3.io,resources=baremetalhosts,verbs=list;watch
