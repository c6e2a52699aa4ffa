package overcloud

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// Facts are what a step needs besides the objects.
type Facts struct {
	Now time.Time
	// Passwords is why the control plane has no passwords, or nil.
	Passwords *Problem
}

// step changes a copy of the objects, one stage at a time.
type step struct {
	Objects
	Facts
	// layout is nil while nothing may be given out, and blocked then says why.
	layout  *Layout
	blocked *Problem
	// problems is by ID.
	problems map[string]*Problem
	// wanted says, by name, whether an IPSet's owner wants it. One that is absent was not judged.
	wanted map[string]bool
	// settled means that nothing but status was left to change.
	settled bool
}

// Step returns the objects as they should be stored next. One that is to be deleted
// gains a deletion time. Repeating it leads to objects that it leaves alone.
//
// It stops after the first stage that changes anything, so each stage relies only on
// what is on record, and storing any part of the result is safe. Status comes last.
func Step(objects Objects, facts Facts) Objects { return advance(objects, facts).Objects }

func advance(objects Objects, facts Facts) *step {
	before := objects.DeepCopy()
	s := &step{Objects: objects.DeepCopy(), Facts: facts, problems: map[string]*Problem{}, wanted: map[string]bool{}}
	s.layout, s.blocked = s.Objects.layout()
	for _, stage := range []func(){
		s.addFinalizers, s.relabelInherited, s.noteRecords, s.makeRecords, s.makeVMSets, s.makeIPSets, s.dropVMSets,
		s.noteRoles, s.followRenames, s.releaseAddresses, s.giveAddresses, s.giveMACs, s.dropRecords, s.removeFinalizers, s.writeStatus,
	} {
		if stage(); !equality.Semantic.DeepEqual(s.Objects, before) {
			break
		}
	}
	return s
}

// Settle does what the controllers would do with these objects if there were
// no machines. Its error names each object that cannot have what it asks for.
func Settle(objects Objects) (Objects, error) {
	const maxSteps = 100
	for range maxSteps {
		// The time is fixed so that equal inputs give equal objects.
		s := advance(objects, Facts{Now: time.Unix(0, 0)})
		next := s.Select(func(object Object) bool { return !leaving(object) || len(object.GetFinalizers()) > 0 })
		if equality.Semantic.DeepEqual(next, objects) {
			return next, s.failure()
		}
		objects = next
	}
	return objects, errors.New("the objects keep changing; this is a defect of Rackwake")
}

func (s *step) failure() error {
	if s.blocked != nil {
		return s.blocked
	}
	var failures []error
	told := map[*Problem]bool{nil: true}
	// The objects that people write come last in All, and are the ones to name.
	for _, object := range slices.Backward(s.All()) {
		if problem := s.problems[ID(object)]; !told[problem] && problem.State == ospv1.StateError {
			told[problem] = true
			failures = append(failures, fmt.Errorf("%s: %w", ID(object), problem))
		}
	}
	return errors.Join(failures...)
}

// fault keeps the first problem of an object.
func (s *step) fault(object Object, problem *Problem) {
	s.problems[ID(object)] = cmp.Or(s.problems[ID(object)], problem)
}

func (s *step) block(problem *Problem) { s.layout, s.blocked = nil, problem }

func (s *step) remove(object Object) {
	if !leaving(object) {
		object.SetDeletionTimestamp(&metav1.Time{Time: s.Now})
	}
}

func finalizerOf(object Object) string {
	switch object.(type) {
	case *ospv1.OpenStackNetConfig:
		return ospv1.NetConfigFinalizer
	case *ospv1.OpenStackNet:
		return ospv1.NetFinalizer
	case *ospv1.OpenStackMACAddress:
		return ospv1.MACAddressFinalizer
	case *ospv1.OpenStackIPSet:
		return ospv1.IPSetFinalizer
	case *ospv1.OpenStackControlPlane:
		return ospv1.ControlPlaneFinalizer
	case *ospv1.OpenStackVMSet:
		return ospv1.VMSetFinalizer
	}
	return ospv1.BaremetalSetFinalizer
}

func addFinalizer(object Object) {
	if name := finalizerOf(object); !leaving(object) && !slices.Contains(object.GetFinalizers(), name) {
		object.SetFinalizers(append(object.GetFinalizers(), name))
	}
}

func (s *step) addFinalizers() {
	for _, object := range s.All() {
		addFinalizer(object)
	}
}

func adopt(owner, object Object) {
	addLabels(object, OwnerLabels(owner))
	addFinalizer(object)
}

func addLabels(object Object, more map[string]string) {
	labels := map[string]string{}
	maps.Copy(labels, object.GetLabels())
	maps.Copy(labels, more)
	object.SetLabels(labels)
}

func (s *step) removeFinalizers() {
	for _, object := range s.All() {
		if leaving(object) && s.mayGo(object) {
			object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(name string) bool { return name == finalizerOf(object) }))
		}
	}
}

func (s *step) mayGo(object Object) bool {
	switch object := object.(type) {
	case *ospv1.OpenStackBaremetalSet:
		return false // Its own controller has more to clean up.
	case *ospv1.OpenStackIPSet:
		return s.wanted[object.Name] || s.releases(object) // An earlier stage found nothing left to release.
	case *ospv1.OpenStackNet, *ospv1.OpenStackMACAddress:
		return len(s.usersOf(object)) == 0
	default:
		return !slices.ContainsFunc(s.All(), func(other Object) bool { return Owns(object, other) })
	}
}
