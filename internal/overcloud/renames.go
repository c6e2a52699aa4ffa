package overcloud

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// noteRoles is a stage of its own, so that a role is on record with its heir before another set lets go of it.
func (s *step) noteRoles() {
	for i := range s.IPSets {
		set := &s.IPSets[i]
		role, served := set.Spec.RoleName, servedRoles(set)
		if hasOwner(set) || leaving(set) || s.IPSetOf(role) != set || hasRole(served, role) || CheckRoleName(role) != nil {
			continue
		}
		if s.hasHosts(role) || !slices.ContainsFunc(served, s.hasHosts) {
			noteServed(set, append(served, role))
		}
	}
}

// followRenames releases the roles that a user's IPSet had before, once it can have its new one:
// undoing a refused edit must lose nothing. An owner's IPSet is replaced instead.
func (s *step) followRenames() {
	for i := range s.IPSets {
		set := &s.IPSets[i]
		if hasOwner(set) {
			continue
		}
		var kept, former []string
		for _, role := range servedRoles(set) {
			switch heir := s.IPSetOf(role); {
			case heir == nil && s.hasHosts(role):
				kept, former = append(kept, role), append(former, role)
			// With no layout, the Nets may only be missing for now.
			case heir == set, s.layout == nil, s.hasHosts(role) && leaving(heir):
				kept = append(kept, role)
			}
		}
		if len(former) > 0 && (leaving(set) || s.couldServe(former, set.Name)) {
			for _, role := range former {
				s.releaseRole(role)
			}
		} else if len(kept) < len(servedRoles(set)) {
			noteServed(set, kept)
		}
	}
}

func noteServed(set *ospv1.OpenStackIPSet, roles []string) {
	if delete(set.Annotations, ospv1.ServedRoleAnnotation); len(roles) > 0 {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, ospv1.ServedRoleAnnotation, strings.Join(roles, ","))
	}
}

// mayDrop says whether an owner may let roles go, given the sets that it wants.
// It may not while a new role is refused, since that may be one of them renamed.
func (s *step) mayDrop(roles []string, wanted []*ospv1.OpenStackIPSet) bool {
	var added []string
	for _, set := range wanted {
		if set.Spec.HostCount > 0 && !s.hasHosts(set.Spec.RoleName) {
			added = append(added, set.Name)
		}
	}
	return len(added) == 0 || s.couldServe(roles, added...)
}

// couldServe tries, on a copy, whether the named IPSets would get their addresses once some roles are released.
func (s *step) couldServe(released []string, names ...string) bool {
	trial := &step{Objects: s.DeepCopy(), layout: s.layout}
	trial.IPSets = slices.DeleteFunc(trial.IPSets, func(set ospv1.OpenStackIPSet) bool { return hasOwner(&set) && hasRole(released, set.Spec.RoleName) })
	for _, role := range released {
		trial.releaseRole(role)
	}
	// What one pass frees, the next can give.
	for range 2 {
		trial.problems = map[string]*Problem{}
		trial.giveAddresses()
	}
	return trial.layout != nil && !slices.ContainsFunc(names, func(name string) bool { return trial.problems[ID(Named(s.IPSets, name))] != nil })
}
