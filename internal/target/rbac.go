package target

// +kubebuilder:rbac:groups=rackwake.dev,resources=installprofiles,verbs=list;watch
// +kubebuilder:rbac:groups=hive.openshift.io,resources=clusterdeployments;clusterimagesets,verbs=list;watch
// +kubebuilder:rbac:groups=extensions.hive.openshift.io,resources=agentclusterinstalls,verbs=list;watch
