// Package overcloud holds the rules by which an overcloud's roles get host
// names, addresses, MACs and passwords.
package overcloud

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// Objects are the networks and roles of one namespace.
type Objects struct {
	NetConfigs    []ospv1.OpenStackNetConfig
	Nets          []ospv1.OpenStackNet
	IPSets        []ospv1.OpenStackIPSet
	MACAddresses  []ospv1.OpenStackMACAddress
	ControlPlanes []ospv1.OpenStackControlPlane
	VMSets        []ospv1.OpenStackVMSet
	BaremetalSets []ospv1.OpenStackBaremetalSet
}

// Object is a pointer to an object of any kind.
type Object interface {
	metav1.Object
	runtime.Object
}

type pointerTo[T any] interface {
	*T
	Object
}

// All points to every object.
func (o *Objects) All() []Object {
	return slices.Concat(pointers(o.Nets), pointers(o.MACAddresses), pointers(o.IPSets), pointers(o.NetConfigs),
		pointers(o.VMSets), pointers(o.BaremetalSets), pointers(o.ControlPlanes))
}

// Select returns copies of the objects that pass a test, sorted by name.
func (o *Objects) Select(keep func(Object) bool) Objects {
	return Objects{
		NetConfigs: selected(o.NetConfigs, keep), Nets: selected(o.Nets, keep), IPSets: selected(o.IPSets, keep), MACAddresses: selected(o.MACAddresses, keep),
		ControlPlanes: selected(o.ControlPlanes, keep), VMSets: selected(o.VMSets, keep), BaremetalSets: selected(o.BaremetalSets, keep),
	}
}

// DeepCopy returns copies of all the objects, sorted by name.
func (o *Objects) DeepCopy() Objects { return o.Select(func(Object) bool { return true }) }

// Add stores a copy of an object, and reports whether it is of a kind that belongs here.
func (o *Objects) Add(object Object) bool {
	return added(&o.NetConfigs, object) || added(&o.Nets, object) || added(&o.IPSets, object) || added(&o.MACAddresses, object) ||
		added(&o.ControlPlanes, object) || added(&o.VMSets, object) || added(&o.BaremetalSets, object)
}

// ID returns "Kind/name".
func ID(object Object) string { return reflect.TypeOf(object).Elem().Name() + "/" + object.GetName() }

func added[T any, P pointerTo[T]](items *[]T, object Object) bool {
	_, ok := object.(P)
	if ok {
		*items = append(*items, *object.DeepCopyObject().(P))
	}
	return ok
}

func pointers[T any, P pointerTo[T]](items []T) []Object {
	objects := make([]Object, len(items))
	for i := range items {
		objects[i] = P(&items[i])
	}
	return objects
}

func selected[T any, P pointerTo[T]](items []T, keep func(Object) bool) (copies []T) {
	for i := range items {
		if item := P(&items[i]); keep(item) {
			copies = append(copies, *item.DeepCopyObject().(P))
		}
	}
	slices.SortFunc(copies, func(a, b T) int { return cmp.Compare(P(&a).GetName(), P(&b).GetName()) })
	return copies
}

// Named points to the item with a name, or is nil.
func Named[T any, P pointerTo[T]](items []T, name string) P {
	for i := range items {
		if item := P(&items[i]); item.GetName() == name {
			return item
		}
	}
	return nil
}

// ensure points to the item with a name, which it adds beside its owner if need be.
func ensure[T any, P pointerTo[T]](items *[]T, name string, owner Object) P {
	item := Named[T, P](*items, name)
	if item == nil {
		*items = append(*items, *new(T))
		item = &(*items)[len(*items)-1]
		item.SetName(name)
		item.SetNamespace(owner.GetNamespace())
	}
	return item
}

// sole returns the one item that counts. One that is being deleted gives way to any other.
func sole[T any, P pointerTo[T]](items []T) (P, *Problem) {
	candidates := slices.DeleteFunc(pointers[T, P](items), leaving)
	if len(candidates) == 0 && len(items) > 0 {
		return &items[0], nil
	}
	switch len(candidates) {
	case 0:
		return nil, nil
	case 1:
		return candidates[0].(P), nil
	}
	return nil, failed(ospv1.ReasonAmbiguous, "both %s and %s exist, and a namespace holds one overcloud; delete or move one", ID(candidates[0]), ID(candidates[1]))
}

// ControlPlane returns the namespace's control plane, or nil. Several are an error.
func (o *Objects) ControlPlane() (*ospv1.OpenStackControlPlane, error) {
	plane, problem := sole(o.ControlPlanes)
	return plane, problem.Err()
}

func leaving(object Object) bool { return object.GetDeletionTimestamp() != nil }

// ProfileOfSet names the InstallProfile that an OpenStackBaremetalSet gives its hosts.
func ProfileOfSet(name string) string { return "osbmset-" + name }

// IsMarked reports whether someone has offered an Agent to be given up by its set.
func IsMarked(agent metav1.Object) bool {
	set, _ := strconv.ParseBool(agent.GetAnnotations()[ospv1.DeleteHostAnnotation]) // Anything else is no mark.
	return set
}

// OwnerLabels returns the labels of an object that is made for a NetConfig, a control plane or a set.
func OwnerLabels(owner Object) map[string]string {
	controller := ospv1.NetConfigController
	switch owner.(type) {
	case *ospv1.OpenStackControlPlane:
		controller = ospv1.ControlPlaneController
	case *ospv1.OpenStackVMSet:
		controller = ospv1.VMSetController
	case *ospv1.OpenStackBaremetalSet:
		controller = ospv1.BaremetalSetController
	}
	return map[string]string{ospv1.ControllerLabel: controller, ospv1.OwnerNameLabel: owner.GetName(), ospv1.OwnerNamespaceLabel: owner.GetNamespace()}
}

// Owns goes by labels, since a restore changes every UID.
func Owns(owner Object, object metav1.Object) bool {
	wanted, labels := OwnerLabels(owner), object.GetLabels()
	return labels[ospv1.ControllerLabel] == wanted[ospv1.ControllerLabel] && labels[ospv1.OwnerNameLabel] == owner.GetName()
}

func ownedBy[T any, P pointerTo[T]](owner Object, items []T) (owned []P) {
	for i := range items {
		if item := P(&items[i]); Owns(owner, item) {
			owned = append(owned, item)
		}
	}
	return owned
}

// Problem is why an object is not as its spec asks.
type Problem struct {
	// State is Waiting or Error.
	State, Reason, Message string
}

func (p *Problem) Error() string { return p.Message }

// Err returns the problem as an error, which is nil if the problem is.
func (p *Problem) Err() error {
	if p == nil {
		return nil
	}
	return p
}

func failed(reason, format string, args ...any) *Problem {
	return &Problem{ospv1.StateError, reason, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *Problem {
	return failed(ospv1.ReasonInvalidSpec, format, args...)
}

func waiting(reason, format string, args ...any) *Problem {
	return &Problem{ospv1.StateWaiting, reason, fmt.Sprintf(format, args...)}
}

// Few lists some names for a message.
func Few(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
