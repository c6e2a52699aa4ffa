package overcloud

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// IPSetOf returns the IPSet that speaks for a role, or nil. Of several, the first with the best claim does.
func (o *Objects) IPSetOf(role string) (found *ospv1.OpenStackIPSet) {
	for i := range o.IPSets {
		if set := &o.IPSets[i]; strings.EqualFold(set.Spec.RoleName, role) && (found == nil || claimOf(set) < claimOf(found)) {
			found = set
		}
	}
	return found
}

// claimOf is lowest for the best claim. A set that has served its role keeps it against a newcomer,
// until its user deletes it: the newcomer then inherits the hosts.
func claimOf(set *ospv1.OpenStackIPSet) int {
	owned, named := set.Labels[ospv1.ControllerLabel] != "", strings.EqualFold(set.Name, set.Spec.RoleName)
	stays := !leaving(set)
	serves := strings.EqualFold(set.Annotations[ospv1.ServedRoleAnnotation], set.Spec.RoleName)
	return slices.Index([]bool{owned, stays && serves && named, stays && serves, stays && named, stays, true}, true)
}

// releases is false for an IPSet that was deleted under its owner. That one is made again, with the same hosts.
func (s *step) releases(set *ospv1.OpenStackIPSet) bool {
	wanted, judged := s.wanted[set.Name]
	return leaving(set) && !wanted && (judged || !slices.ContainsFunc(s.All(), func(owner Object) bool { return Owns(owner, set) }))
}

// releaseAddresses needs no layout, so that a set can be deleted whatever state its NetConfig is in.
func (s *step) releaseAddresses() {
	for i := range s.IPSets {
		if set := &s.IPSets[i]; s.releases(set) && s.IPSetOf(set.Spec.RoleName) == set && len(s.Hosts(set.Spec.RoleName)) > 0 {
			s.releaseRole(set.Spec.RoleName)
		}
	}
}

// followRenames releases the role that a user's IPSet had before. An owner's IPSet is replaced instead.
func (s *step) followRenames() {
	for i := range s.IPSets {
		set := &s.IPSets[i]
		switch served := set.Annotations[ospv1.ServedRoleAnnotation]; {
		case set.Labels[ospv1.ControllerLabel] != "":
		case !leaving(set) && s.IPSetOf(set.Spec.RoleName) != set:
		case served != "" && s.IPSetOf(served) == nil && len(s.Hosts(served)) > 0:
			// Undoing a refused edit must lose nothing.
			if leaving(set) || s.couldServe(set, served) {
				s.releaseRole(served)
			}
		case !leaving(set):
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, ospv1.ServedRoleAnnotation, set.Spec.RoleName)
		}
	}
}

// couldServe tries, on a copy, whether a set would get its addresses once a role is released.
func (s *step) couldServe(set *ospv1.OpenStackIPSet, released string) bool {
	if s.layout == nil {
		return false
	}
	trial := &step{Objects: s.DeepCopy(), layout: s.layout}
	trial.releaseRole(released)
	b, problem := trial.openBooks()
	return problem == nil && trial.serve(b, set) == nil
}

func (s *step) releaseRole(role string) {
	for i := range s.Nets {
		entries := readBook(&s.Nets[i])
		entries.release(role, nil)
		entries.writeTo(&s.Nets[i])
	}
}
