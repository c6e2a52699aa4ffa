package tripleo

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/usertext"
)

// model is the overcloud as the files describe it.
type model struct {
	Inputs
	*overcloud.Layout
	release string
	// nodeRoles is sorted by name.
	nodeRoles []*role
	// vips holds each network's virtual address.
	vips map[*overcloud.Network]address
	// serviceVIPs is by role.
	serviceVIPs map[string]address
	warnings    []string
}

type role struct {
	name string
	vm   bool
	// hosts is in the order of their indexes.
	hosts []*host
}

func (r *role) lower() string { return strings.ToLower(r.name) }

type host struct {
	name      string
	addresses map[*overcloud.Network]address
	macs      map[string]string
}

type address struct {
	netip.Addr
	subnet *overcloud.Subnet
}

func (m *model) warn(format string, args ...any) {
	m.warnings = append(m.warnings, fmt.Sprintf(format, args...))
}

func (m *model) isTrain() bool { return m.release == overcloud.Release162 }

// Includes reports whether a generator renders a role of nodes, and waits for it.
func Includes(spec ospv1.ConfigGeneratorSpec, role string) bool {
	override, moves := spec.TripleoRoleOverride[role]
	return len(spec.Roles) == 0 || slices.Contains(spec.Roles, role) || moves && slices.Contains(spec.Roles, override.RoleName)
}

func newModel(in Inputs) (m *model, err error) {
	m = &model{Inputs: in, vips: map[*overcloud.Network]address{}, serviceVIPs: map[string]address{}}
	m.Objects = in.Objects.DeepCopy()
	if m.release, err = ReleaseOf(in.Spec, m.Objects); err != nil {
		return nil, err
	}
	if m.Layout, err = m.Objects.Layout(); err != nil {
		return nil, err
	}
	for _, step := range []func() error{m.awaitReservations, m.collect, m.moveHosts, m.completeHosts} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// awaitReservations keeps a role that lacks addresses from being rendered as a smaller one.
func (m *model) awaitReservations() error {
	o := &m.Objects
	if progress := m.Config.Status.ProvisioningStatus; progress.State == ospv1.StateError {
		return fmt.Errorf("%s: %s", overcloud.ID(m.Config), progress.Reason)
	}
	for i, set := range o.IPSets {
		always := set.Spec.VIP || set.Spec.ServiceVIP
		if current := set.Status.Conditions.Current(); (always || Includes(m.Spec, set.Spec.RoleName)) && current.Type == ospv1.StateError && current.Reason != ospv1.ReasonHostsNotMarked {
			return fmt.Errorf("%s: %s", overcloud.ID(&o.IPSets[i]), current.Message)
		}
	}
	await := func(set overcloud.Object, role string, count int, progress ospv1.Progress) error {
		switch have := len(o.Hosts(role)); {
		case have >= count || set.GetDeletionTimestamp() != nil || !Includes(m.Spec, role):
			return nil
		case progress.State == ospv1.StateError:
			return fmt.Errorf("%s: %s", overcloud.ID(set), progress.Reason)
		default:
			return waiting("%s has addresses for %d of its %d hosts", overcloud.ID(set), have, count)
		}
	}
	for i, set := range o.VMSets {
		if err := await(&o.VMSets[i], set.Spec.RoleName, set.Spec.VMCount, set.Status.ProvisioningStatus); err != nil {
			return err
		}
	}
	for i, set := range o.BaremetalSets {
		if err := await(&o.BaremetalSets[i], set.Spec.RoleName, set.Spec.Count, set.Status.ProvisioningStatus); err != nil {
			return err
		}
	}
	for i, plane := range o.ControlPlanes {
		if plane.Status.ProvisioningStatus.State == "" {
			return waiting("%s has no virtual addresses yet", overcloud.ID(&o.ControlPlanes[i]))
		}
		for _, key := range slices.Sorted(maps.Keys(plane.Spec.VirtualMachineRoles)) {
			role := plane.Spec.VirtualMachineRoles[key]
			if err := await(&o.ControlPlanes[i], role.RoleName, role.RoleCount, plane.Status.ProvisioningStatus.Progress); err != nil {
				return err
			}
		}
	}
	return nil
}

// collect reads the Nets in the order of the NetConfig, so that a host on two subnets of a network has the first.
func (m *model) collect() error {
	nets := map[*overcloud.Subnet]*ospv1.OpenStackNet{}
	for i := range m.Objects.Nets {
		net := &m.Objects.Nets[i]
		subnet := m.Subnet(net.Spec.NameLower)
		if subnet == nil || nets[subnet] != nil {
			return fmt.Errorf("%s is not one of the subnets of %s; add it there, or delete it", overcloud.ID(net), overcloud.ID(m.Config))
		}
		nets[subnet] = net
	}
	roles := map[string]map[string]*host{}
	for _, subnet := range m.Subnets() {
		net := nets[subnet]
		if net == nil {
			return waiting("the subnet %s has no OpenStackNet yet", subnet.Name)
		}
		for _, name := range slices.Sorted(maps.Keys(net.Spec.RoleReservations)) {
			if held := net.Spec.RoleReservations[name]; held.AddToPredictableIPs {
				if roles[name] == nil {
					roles[name] = map[string]*host{}
				}
				if err := m.collectRole(subnet, name, held.Reservations, roles[name]); err != nil {
					return fmt.Errorf("%s: %w", overcloud.ID(net), err)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		r := &role{name: name, vm: m.isVMRole(name)}
		// As strings, compute-10 comes before compute-2. Another order would renumber deployed hosts.
		for _, hostname := range slices.Sorted(maps.Keys(roles[name])) {
			r.hosts = append(r.hosts, roles[name][hostname])
		}
		m.nodeRoles = append(m.nodeRoles, r)
	}
	return nil
}

func (m *model) collectRole(subnet *overcloud.Subnet, role string, reservations []ospv1.IPReservation, hosts map[string]*host) error {
	if err := overcloud.CheckRoleName(role); err != nil {
		return err
	}
	for _, reservation := range reservations {
		if reservation.Deleted {
			continue
		}
		ip, err := netip.ParseAddr(reservation.IP)
		if err != nil || !subnet.Prefix.Contains(ip) {
			return fmt.Errorf("%.80q has the address %.80q, which is not in %s; correct it", reservation.Hostname, reservation.IP, subnet.Prefix)
		}
		addresses := m.vips
		switch {
		case reservation.ServiceVIP:
			m.serviceVIPs[role] = address{ip, subnet}
			continue
		case reservation.VIP && role != ospv1.ControlPlaneRole:
			continue
		case !reservation.VIP:
			if hosts[reservation.Hostname] == nil {
				hosts[reservation.Hostname] = &host{name: reservation.Hostname, addresses: map[*overcloud.Network]address{}}
			}
			addresses = hosts[reservation.Hostname].addresses
		}
		if first, twice := addresses[subnet.Network]; twice {
			m.warn("%s is on two subnets of the network %s, and only its address on %s is used", reservation.Hostname, subnet.Network.Name, first.subnet.Name)
		} else {
			addresses[subnet.Network] = address{ip, subnet}
		}
	}
	return nil
}

// isVMRole is false for a role that a control plane lists with no machines, and a BaremetalSet fills.
func (m *model) isVMRole(name string) bool {
	set := overcloud.Named(m.Objects.VMSets, strings.ToLower(name))
	return set != nil && ptr.Deref(set.Spec.IsTripleoRole, true) && set.Spec.VMCount > 0
}

// moveHosts applies the overrides, and then the filter. A host that moves goes after those of its new role.
func (m *model) moveHosts() error {
	overrides := m.Spec.TripleoRoleOverride
	if len(overrides) > 0 && m.release != overcloud.Release171 {
		m.warn("tripleoRoleOverride is ignored, since the release is %s and not 17.1", m.release)
		overrides = nil
	}
	roles := map[string]*role{}
	for _, r := range m.nodeRoles {
		roles[r.name] = &role{name: r.name, vm: r.vm}
	}
	moved := map[string][]*host{}
	for _, r := range m.nodeRoles {
		override := overrides[r.name]
		for index, h := range r.hosts {
			listed := len(m.Spec.Roles) == 0 || slices.Contains(m.Spec.Roles, r.name)
			switch moves := override.HostIndexMap[strconv.Itoa(index)]; {
			case moves && Includes(m.Spec, r.name):
				if roles[override.RoleName] == nil {
					roles[override.RoleName] = &role{name: override.RoleName, vm: r.vm}
				}
				moved[override.RoleName] = append(moved[override.RoleName], h)
			case !moves && listed:
				roles[r.name].hosts = append(roles[r.name].hosts, h)
			}
		}
	}
	if err := m.checkOverrides(overrides); err != nil {
		return err
	}
	m.nodeRoles = nil
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		if r := roles[name]; len(r.hosts)+len(moved[name]) > 0 {
			r.hosts = append(r.hosts, moved[name]...)
			m.nodeRoles = append(m.nodeRoles, r)
		}
	}
	for _, name := range m.Spec.Roles {
		if _, isService := m.serviceVIPs[name]; roles[name] == nil && !isService && name != ospv1.ControlPlaneRole {
			m.warn("roles lists %.80q, which has no hosts", name)
		}
	}
	return nil
}

func (m *model) checkOverrides(overrides map[string]ospv1.RoleOverride) error {
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		override, count := overrides[name], 0
		if err := overcloud.CheckRoleName(override.RoleName); err != nil {
			return fmt.Errorf("tripleoRoleOverride: %w", err)
		}
		if i := slices.IndexFunc(m.nodeRoles, func(r *role) bool { return r.name == name }); i >= 0 {
			count = len(m.nodeRoles[i].hosts)
		}
		for _, key := range slices.Sorted(maps.Keys(override.HostIndexMap)) {
			switch index, err := strconv.Atoi(key); {
			case err != nil || index < 0 || strconv.Itoa(index) != key:
				return fmt.Errorf("tripleoRoleOverride: %.80q is not an index; use numbers from 0, such as \"0\"", key)
			case index >= count && override.HostIndexMap[key]:
				m.warn("tripleoRoleOverride moves the host %d of %.80q, which has %s", index, name, usertext.Count(count, "host"))
			}
		}
	}
	return nil
}

// completeHosts adds the MACs, and makes sure that no list by index has a gap.
func (m *model) completeHosts() error {
	macs := map[string]ospv1.HostMACs{}
	for _, record := range m.Objects.MACAddresses {
		maps.Copy(macs, record.Status.MACReservations)
		for _, held := range record.Spec.RoleReservations {
			maps.Copy(macs, held.Reservations)
		}
	}
	for _, r := range m.nodeRoles {
		networks := m.networksOf(r)
		for _, h := range r.hosts {
			if _, ok := h.addresses[m.ControlPlane]; !ok {
				return fmt.Errorf("%s has no address on the control-plane network; add %s to the networks of the role %s", h.name, m.ControlPlane.Subnets[0].Name, r.name)
			}
			for _, network := range networks {
				if _, ok := h.addresses[network]; !ok && m.isTrain() {
					return waiting("%s has no address on the network %s, which other hosts of the role %s are on", h.name, network.Name, r.name)
				}
			}
			if h.macs = macs[h.name].Reservations; len(h.macs) == 0 && !m.isTrain() {
				return waiting("%s has no MACs in an OpenStackMACAddress yet", h.name)
			}
		}
	}
	return nil
}

// networksOf leaves out the control-plane network.
func (m *model) networksOf(r *role) []*overcloud.Network {
	return slices.DeleteFunc(slices.Clone(m.Networks), func(network *overcloud.Network) bool {
		return network == m.ControlPlane || !slices.ContainsFunc(r.hosts, func(h *host) bool { return h.addresses[network].IsValid() })
	})
}
