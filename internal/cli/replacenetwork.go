package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	// movedAnnotation names the spare that took an NMStateConfig over. An import leaves it alone.
	movedAnnotation = "rackwake.dev/moved-to"
	// movedFromAnnotation lets a second run know it. It holds a UID, since a repaired host comes back under its old name.
	movedFromAnnotation = "rackwake.dev/moved-from"
)

var anyMAC = regexp.MustCompile(`(?i)\b[0-9a-f]{2}([:.-]?[0-9a-f]{2}){5}\b`)

// networkMove hands a host's NMStateConfigs to a spare, in place of the spare's own.
type networkMove struct{ before, after, sparesOwn []*v1beta1.NMStateConfig }

// plan returns lines for the user.
func (m *networkMove) plan(ctx context.Context, c client.Reader, old, spare *fleet.Host) (lines []string, err error) {
	move, err := m.planConfigs(ctx, c, old, spare)
	if move != "" {
		lines = append(lines, move)
	}
	if secret := networkSecret(old); secret != "" {
		lines = append(lines, "Its network in the Secret "+secret+" is NOT handed on.")
	} else if move == "" {
		lines = append(lines, "It has no NMStateConfig, so its address stays with the DHCP server.")
	}
	if secret := networkSecret(spare); secret != "" && spare.Record.Boot.HostImage != "" {
		lines = append(lines, "The spare KEEPS its network in the Secret "+secret+", which wins over any NMStateConfig.")
	}
	return lines, err
}

// networkSecret names the Secret whose network a host takes from its own image into its install.
func networkSecret(h *fleet.Host) string {
	if h.Machine == nil {
		return ""
	}
	return usertext.Printable(h.Machine.Spec.PreprovisioningNetworkDataName, 253)
}

func (m *networkMove) planConfigs(ctx context.Context, c client.Reader, old, spare *fleet.Host) (string, error) {
	var configs v1beta1.NMStateConfigList
	if err := c.List(ctx, &configs, client.InNamespace(old.Agent.Namespace)); err != nil {
		return "", err
	}
	env := &v1beta1.InfraEnv{}
	unread := c.Get(ctx, client.ObjectKey{Namespace: old.Agent.Namespace, Name: old.Record.InfraEnv}, env) != nil
	of := func(h *fleet.Host) (own []*v1beta1.NMStateConfig) {
		macs := host.MACs(&h.Inventory)
		for i := range configs.Items {
			if config := &configs.Items[i]; (unread || envimage.Selects(env, config)) && slices.ContainsFunc(envimage.MACsOf(config), func(mac string) bool { return slices.Contains(macs, mac) }) {
				own = append(own, config)
			}
		}
		return own
	}
	m.before = of(old)
	var sparesOwn []*v1beta1.NMStateConfig
	for _, config := range of(spare) {
		switch {
		case slices.Contains(m.before, config): // Its card was moved.
		case config.Annotations[movedFromAnnotation] == string(old.Agent.UID):
			m.before = append(m.before, config)
		default:
			sparesOwn = append(sparesOwn, config)
		}
	}
	for i := range configs.Items {
		if config := &configs.Items[i]; config.Annotations[movedFromAnnotation] == string(old.Agent.UID) && !slices.Contains(m.before, config) {
			return "", fmt.Errorf("an earlier run moved the NMStateConfig %s to %s; go on with that spare, or first write the MACs of %s into it",
				config.Name, usertext.Printable(config.Annotations[movedAnnotation], 253), spare.Title())
		}
	}
	if len(m.before) == 0 {
		return "", nil
	}
	m.sparesOwn = sparesOwn
	from, names := cardsOf(m.before, old, spare), m.before[0].Name
	for _, config := range m.before[1:] {
		names += ", " + config.Name
	}
	to := matchCards(from, cardsOf(m.sparesOwn, spare), len(m.before)+len(m.sparesOwn) == 2, &old.Inventory, &spare.Inventory)
	if slices.Contains(to, "") || old.Record.InfraEnv != spare.Record.InfraEnv {
		return "", fmt.Errorf("to take over the NMStateConfig %s, %s needs %d cards with a link, and the InfraEnv %s", names, spare.Title(), len(from), old.Record.InfraEnv)
	}
	for _, config := range m.before {
		moved := withCards(config, from, to)
		metav1.SetMetaDataAnnotation(&moved.ObjectMeta, movedAnnotation, spare.Agent.Name)
		moved.Annotations[movedFromAnnotation] = string(old.Agent.UID)
		if _, err := discovery.NetworkOf(moved); err != nil {
			return "", fmt.Errorf("the NMStateConfig %s would not work on %s: %w", config.Name, spare.Title(), err)
		}
		m.after = append(m.after, moved)
	}
	pairs := make([]string, len(to))
	for i := range to {
		pairs[i] = fmt.Sprintf("%s to %s (%s)", cardName(&old.Inventory, from[i]), cardName(&spare.Inventory, to[i]), to[i])
	}
	return usertext.Printable(fmt.Sprintf("Move the NMStateConfig %s, in place of the spare's own: %s.", names, strings.Join(pairs, ", ")), 1000), nil
}

// cardsOf lists the MACs of some hosts' configs, less any that only fills spec.interfaces.
func cardsOf(configs []*v1beta1.NMStateConfig, hosts ...*fleet.Host) (macs []string) {
	var present []string
	for _, h := range hosts {
		present = append(present, host.MACs(&h.Inventory)...)
	}
	for _, config := range configs {
		network, err := discovery.NetworkOf(config)
		for _, mac := range envimage.MACsOf(config) {
			used := err != nil || slices.ContainsFunc(network.Interfaces, func(i netconfig.Interface) bool { return i.MAC == mac })
			if (used || slices.Contains(present, mac)) && !slices.Contains(macs, mac) {
				macs = append(macs, mac)
			}
		}
	}
	return macs
}

// matchCards gives each of the old cards one of the spare's, or "": itself if it was moved there, else one that
// the spare's own networks use, then any with a link. Within each group, a card of the same name comes first.
// Only where each host has one config does the order of its cards say more than their names.
func matchCards(from, own []string, inOrder bool, old, spare *wire.Inventory) []string {
	to := make([]string, len(from))
	for i, mac := range from {
		if slices.Contains(host.MACs(spare), mac) {
			to[i], inOrder = mac, false
		}
	}
	if inOrder {
		copy(to, own)
	}
	var linked []string
	for _, nic := range spare.Interfaces {
		if nic.Kind == "" && nic.HasCarrier {
			linked = append(linked, nic.MACAddress)
		}
	}
	for _, group := range [][]string{own, linked} {
		for _, anyName := range []bool{false, true} {
			for _, card := range group {
				for i, mac := range from {
					if to[i] == "" && (anyName || cardName(old, mac) == cardName(spare, card)) && !slices.Contains(to, card) {
						to[i] = card
					}
				}
			}
		}
	}
	return to
}

func cardName(inventory *wire.Inventory, mac string) string {
	for _, nic := range inventory.Interfaces {
		if nic.MACAddress == mac && nic.Kind == "" {
			return nic.Name
		}
	}
	return mac
}

// withCards replaces the MACs in every spelling.
func withCards(config *v1beta1.NMStateConfig, from, to []string) *v1beta1.NMStateConfig {
	replace := func(text string) string {
		mac, _ := netconfig.CanonicalMAC(text) // What is no MAC is not among them.
		if at := slices.Index(from, mac); at >= 0 {
			return to[at]
		}
		return text
	}
	moved := config.DeepCopy()
	for i, nic := range moved.Spec.Interfaces {
		moved.Spec.Interfaces[i].MACAddress = replace(nic.MACAddress)
	}
	moved.Spec.Config.Raw = []byte(anyMAC.ReplaceAllStringFunc(string(moved.Spec.Config.Raw), replace))
	return moved
}

func (m *networkMove) apply(ctx context.Context, c client.Client) error {
	for i, moved := range m.after {
		if err := c.Patch(ctx, moved, kube.LockedPatch(m.before[i])); err != nil {
			return err
		}
	}
	// These go last, since a second run needs them to choose the same cards.
	for _, config := range m.sparesOwn {
		if err := c.Delete(ctx, config); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
