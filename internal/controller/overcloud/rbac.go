package overcloud

// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstacknetconfigs;openstackcontrolplanes;openstackbaremetalsets,verbs=list;watch;patch
// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstacknets;openstackmacaddresses;openstackipsets;openstackvmsets,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstacknetconfigs/status;openstackcontrolplanes/status;openstacknets/status;openstackmacaddresses/status;openstackipsets/status;openstackvmsets/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch
