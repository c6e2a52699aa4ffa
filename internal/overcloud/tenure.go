package overcloud

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/usertext"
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
	owned, named := hasOwner(set), strings.EqualFold(set.Name, set.Spec.RoleName)
	stays := !leaving(set)
	serves := hasRole(servedRoles(set), set.Spec.RoleName)
	return slices.Index([]bool{owned, stays && serves && named, stays && serves, stays && named, stays, true}, true)
}

// relabelInherited corrects the director operator, which labels every IPSet as a control plane's.
func (s *step) relabelInherited() {
	controllers := map[string]string{"OpenStackVMSet": ospv1.VMSetController, "OpenStackBaremetalSet": ospv1.BaremetalSetController}
	for i := range s.IPSets {
		set := &s.IPSets[i]
		if owner := metav1.GetControllerOf(set); owner != nil && controllers[owner.Kind] != "" && set.Labels[ospv1.OwnerNameLabel] == owner.Name {
			set.Labels[ospv1.ControllerLabel] = controllers[owner.Kind]
		}
	}
}

func hasOwner(set *ospv1.OpenStackIPSet) bool { return set.Labels[ospv1.ControllerLabel] != "" }

// servedRoles lists the roles whose hosts a user's IPSet answers for.
func servedRoles(set *ospv1.OpenStackIPSet) []string {
	return usertext.List(set.Annotations[ospv1.ServedRoleAnnotation])
}

func hasRole(roles []string, role string) bool {
	return slices.ContainsFunc(roles, func(other string) bool { return strings.EqualFold(other, role) })
}

func (o *Objects) hasHosts(role string) bool { return len(o.Hosts(role)) > 0 }

// releases is false for an IPSet that was deleted under its owner. That one is made again, with the same hosts.
func (s *step) releases(set *ospv1.OpenStackIPSet) bool {
	wanted, judged := s.wanted[set.Name]
	return leaving(set) && !wanted && (judged || !slices.ContainsFunc(s.All(), func(owner Object) bool { return Owns(owner, set) }))
}

// releaseAddresses needs no layout, so that a set can be deleted whatever state its NetConfig is in.
func (s *step) releaseAddresses() {
	for i := range s.IPSets {
		if set := &s.IPSets[i]; s.releases(set) && s.IPSetOf(set.Spec.RoleName) == set && s.hasHosts(set.Spec.RoleName) {
			s.releaseRole(set.Spec.RoleName)
		}
	}
}

func (s *step) releaseRole(role string) {
	for i := range s.Nets {
		entries := readBook(&s.Nets[i])
		entries.release(role, nil)
		entries.writeTo(&s.Nets[i])
	}
}
