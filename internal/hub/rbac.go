package hub

// Its own namespace, its description, the replicas' Leases, and the Events of an election.
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get,namespace=hub
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;create;update,namespace=hub
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch;create;update;delete,namespace=hub
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch,namespace=hub

// The Leases of upstream's controllers, wherever they are.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list,resourceNames="77190dcb.agent-install.openshift.io";baremetal-operator;"576d6738.openstack.org"
