package bases

// +kubebuilder:rbac:groups=rackwake.dev,resources=baseimages,verbs=list;watch
