package keyring

// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;create,namespace=hub
