package baseimage

// +kubebuilder:rbac:groups=rackwake.dev,resources=baseimages/status,verbs=patch
