package configgenerator

// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstackconfiggenerators;openstackbackuprequests;openstacknetconfigs;openstacknets;openstackipsets;openstackmacaddresses;openstackcontrolplanes;openstackvmsets;openstackbaremetalsets,verbs=list;watch
// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstackconfiggenerators/status;openstackephemeralheats/status,verbs=patch
// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstackephemeralheats,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=osp-director.openstack.org,resources=openstackconfigversions,verbs=get;list;create;patch;delete

// The rendered files, and a Job's request. On OpenShift, only who may delete an object may change its owner.
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;create;patch;delete

// A Job, and the pods that say why it failed. The chart can leave these out.
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;create;delete,roleName=jobs
// +kubebuilder:rbac:groups="",resources=pods,verbs=list,roleName=jobs

// What fencing needs.
// +kubebuilder:rbac:groups="",resources=services,verbs=list
// +kubebuilder:rbac:groups=kubevirt.io,resources=virtualmachineinstances,verbs=list
