package envimage

// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=nmstateconfigs,verbs=list;watch
