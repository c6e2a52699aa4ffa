package agentapi

// A host's image is pinned to the first host that uses it.
// +kubebuilder:rbac:groups=metal3.io,resources=preprovisioningimages,verbs=patch
