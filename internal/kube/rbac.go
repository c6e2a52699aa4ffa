package kube

// The chart adds the right to update the CRDs, by their names.
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;create

// Inputs labels what users name.
// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=get;list;watch;patch
