package standalone

import (
	"context"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/tools/cache"

	"github.com/rackwake/rackwake/internal/standalone/builtin"
)

// settleTime is how long after a CRD became Established the library delays each
// create, so that other replicas catch up. Here there are none.
const settleTime = 2 * time.Second

// backdateEstablished dates the Established condition past settleTime in the very write that sets it.
type backdateEstablished struct{}

func (backdateEstablished) Handles(op admission.Operation) bool { return op == admission.Update }

func (backdateEstablished) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	crd, ok := a.GetObject().(*apiextensions.CustomResourceDefinition)
	if !ok || a.GetSubresource() != "status" {
		return nil
	}
	established := apiextensions.FindCRDCondition(crd, apiextensions.Established)
	if established != nil && time.Since(established.LastTransitionTime.Time) < settleTime {
		established.LastTransitionTime = metav1.NewTime(time.Now().Add(-settleTime))
	}
	return nil
}

// listCRDGroups keeps CRDs' groups in the plain /apis list, a job that falls to the aggregator in a cluster.
func listCRDGroups(api *crdserver.CustomResourceDefinitions) error {
	informer := api.Informers.Apiextensions().V1().CustomResourceDefinitions().Informer()
	manager := api.GenericAPIServer.DiscoveryGroupManager
	reserved := sets.New(apiextensions.GroupName)
	for _, r := range builtin.Resources() {
		reserved.Insert(r.Group)
	}
	refresh := func(obj any) {
		if gone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
			obj = gone.Obj
		}
		crd, ok := obj.(*apiextensionsv1.CustomResourceDefinition)
		if !ok || reserved.Has(crd.Spec.Group) {
			return
		}
		if group := describeGroup(crd.Spec.Group, informer.GetStore()); len(group.Versions) > 0 {
			manager.AddGroup(group)
		} else {
			manager.RemoveGroup(group.Name)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    refresh,
		UpdateFunc: func(_, obj any) { refresh(obj) },
		DeleteFunc: refresh,
	})
	return err
}

func describeGroup(name string, crds cache.Store) metav1.APIGroup {
	served := sets.New[string]()
	for _, obj := range crds.List() {
		crd := obj.(*apiextensionsv1.CustomResourceDefinition)
		if crd.Spec.Group != name || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
			continue
		}
		for _, v := range crd.Spec.Versions {
			if v.Served {
				served.Insert(v.Name)
			}
		}
	}
	versions := served.UnsortedList()
	slices.SortFunc(versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
	group := metav1.APIGroup{Name: name}
	for _, v := range versions {
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: name + "/" + v, Version: v})
	}
	if len(versions) > 0 {
		group.PreferredVersion = group.Versions[0]
	}
	return group
}
