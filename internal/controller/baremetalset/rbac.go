package baremetalset

// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstacknetconfigs;openstackcontrolplanes;openstacknets;openstackmacaddresses;openstackipsets;openstackvmsets;openstackbaremetalsets,verbs=list;watch
// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstackbaremetalsets;openstackbaremetalsets/status,verbs=patch
// +kubebuilder:rbac:groups=agent-install.openshift.io,resources=agents,verbs=list;watch;patch
// +kubebuilder:rbac:groups=metal3.io,resources=baremetalhosts,verbs=list;watch;patch
// +kubebuilder:rbac:groups=rackwake.dev,resources=installprofiles,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
