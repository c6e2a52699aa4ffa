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
	// A hold that a renamed subnet has inherited must outlast the old Net's.
	for _, described := range []bool{true, false} {
		for i := range s.Nets {
			if (s.layout.subnets[s.Nets[i].Name] != nil) != described {
				continue
			}
			if problem := b.holdFormer(&s.Nets[i]); problem != nil {
				return problem
			}
		}
	}
	return nil
}

// inheritAddresses gives a new Net what fits it from those that the NetConfig
// no longer describes, so that renaming a subnet moves and frees nothing.
func (s *step) inheritAddresses(net *ospv1.OpenStackNet, subnet *Subnet) {
	fits := func(text string) bool {
		address, err := parseAddress(text)
		return err == nil && subnet.Prefix.Contains(address) && subnet.forHost(address)
	}
	entries := book{}
	var pairs []string
	for i := range s.Nets {
		if old := &s.Nets[i]; s.layout.subnets[old.Name] == nil {
			for host, e := range readBook(old) {
				if fits(e.IP) {
					entries[host] = e
				}
			}
			for _, pair := range usertext.List(old.Annotations[ospv1.FormerAddressesAnnotation]) {
				if address, _, _ := strings.Cut(pair, "="); fits(address) {
					pairs = append(pairs, pair)
				}
			}
		}
	}
	if len(entries) > 0 {
		entries.writeTo(net)
	}
	if len(pairs) > 0 {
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
		if e, known := now[host]; known && !e.Deleted && b.holders[address] == "" {
			b.holders[address], kept = host, append(kept, pair)
		}
	}
	if delete(net.Annotations, ospv1.FormerAddressesAnnotation); len(kept) > 0 {
		metav1.SetMetaDataAnnotation(&net.ObjectMeta, ospv1.FormerAddressesAnnotation, strings.Join(slices.Sorted(slices.Values(kept)), ","))
	}
	return nil
}
