package stack

// Only a stack on the hub's own cluster needs these, so they are a role apart.
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=list;watch,roleName=virtualization
// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch,roleName=virtualization
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch;create,roleName=virtualization
// +kubebuilder:rbac:groups=config.openshift.io,resources=apiservers;dnses,verbs=list;watch,roleName=virtualization
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update;delete,roleName=virtualization
// +kubebuilder:rbac:groups=scheduling.k8s.io,resources=priorityclasses,verbs=get;list;watch;create;update;delete,roleName=virtualization
// +kubebuilder:rbac:groups=kubevirt.io,resources=kubevirts,verbs=get;list;watch;create;update;patch;delete,roleName=virtualization
// +kubebuilder:rbac:groups=cdi.kubevirt.io,resources=cdis,verbs=get;list;watch;create;update;patch;delete,roleName=virtualization
// +kubebuilder:rbac:groups=networkaddonsoperator.network.kubevirt.io,resources=networkaddonsconfigs,verbs=get;list;watch;create;update;delete,roleName=virtualization
// +kubebuilder:rbac:groups=ssp.kubevirt.io,resources=ssps,verbs=get;list;watch;create;update;delete,roleName=virtualization
// +kubebuilder:rbac:groups=kubevirt.io,resources=kubevirtcommontemplatesbundles;kubevirtnodelabellerbundles;kubevirttemplatevalidators;kubevirtmetricsaggregations,verbs=get;list;watch;create;update;delete,roleName=virtualization
// +kubebuilder:rbac:groups=kubevirt.io,resources=virtualmachines;virtualmachineinstances,verbs=list,roleName=virtualization
// +kubebuilder:rbac:groups=cdi.kubevirt.io,resources=datavolumes,verbs=list,roleName=virtualization
