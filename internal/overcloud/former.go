package overcloud

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/usertext"
)

// holdFormerAddresses keeps out of the pool what a host had before another address was reserved for it.
// A host that runs uses the old one until it is configured again, which the hub never learns of.
func (s *step) holdFormerAddresses(b *books) *Problem {
	for i := range s.Nets {
		if problem := b.holdFormer(&s.Nets[i]); problem != nil {
			return problem
		}
	}
	return nil
}

// inheritAddresses gives a Net what fits it from those that the NetConfig no longer describes, so that renaming a subnet
// moves and frees nothing. An older Net takes them only along with a host that it lacks, or it would take back what it dropped.
func (s *step) inheritAddresses(net *ospv1.OpenStackNet, subnet *Subnet, isNew bool) {
	fits := func(text string) bool {
		address, err := parseAddress(text)
		return err == nil && subnet.Prefix.Contains(address) && subnet.forHost(address)
	}
	offered := book{}
	pairs := usertext.List(net.Annotations[ospv1.FormerAddressesAnnotation])
	for i := range s.Nets {
		old := &s.Nets[i]
		if s.layout.subnets[old.Name] != nil {
			continue
		}
		for host, e := range readBook(old) {
			if _, taken := offered[host]; fits(e.IP) && (!taken || !e.Deleted) {
				offered[host] = e
			}
		}
		for _, pair := range usertext.List(old.Annotations[ospv1.FormerAddressesAnnotation]) {
			if address, _, _ := strings.Cut(pair, "="); fits(address) {
				pairs = append(pairs, pair)
			}
		}
	}
	if len(offered) == 0 {
		return
	}
	entries, due := readBook(net), false
	for host, e := range offered {
		if _, had := entries[host]; !had {
			entries[host], due = e, due || isNew || !e.Deleted
		}
	}
	if !due {
		return
	}
	if entries.writeTo(net); len(pairs) > 0 {
		metav1.SetMetaDataAnnotation(&net.ObjectMeta, ospv1.FormerAddressesAnnotation, strings.Join(pairs, ","))
	}
}

func (b *books) holdFormer(net *ospv1.OpenStackNet) *Problem {
	before, now := readBook(net), b.byNet[net.Name]
	pairs := usertext.List(net.Annotations[ospv1.FormerAddressesAnnotation])
	for _, host := range before.hosts() {
		if _, err := parseAddress(before[host].IP); err == nil && before[host].IP != now[host].IP {
			pairs = append(pairs, before[host].IP+"="+host)
		}
	}
	var kept []string
	for _, pair := range pairs {
		text, host, _ := strings.Cut(pair, "=")
		address, err := parseAddress(text)
		if err != nil || host == "" {
			return invalid("%s: the annotation %s has %.80q; write ADDRESS=HOST, with commas between", ID(net), ospv1.FormerAddressesAnnotation, pair)
		}
		// A reservation of the address itself, or the host's removal, ends the hold.
		// The host may still have it on the Net of a subnet's former name.
		if e, known := now[host]; known && !e.Deleted && (b.holders[address] == "" || b.holders[address] == host && e.IP != address.String()) {
			b.holders[address], kept = host, append(kept, pair)
		}
	}
	if delete(net.Annotations, ospv1.FormerAddressesAnnotation); len(kept) > 0 {
		metav1.SetMetaDataAnnotation(&net.ObjectMeta, ospv1.FormerAddressesAnnotation, strings.Join(slices.Compact(slices.Sorted(slices.Values(kept))), ","))
	}
	return nil
}
