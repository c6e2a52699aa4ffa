package envimage

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/wire"
)

// Networks reads NMStateConfigs, and parses each version once.
type Networks struct {
	Configs *kube.Index[*v1beta1.NMStateConfig]
	// parsed maps an object's key to its parsedConfig.
	parsed sync.Map
}

type parsedConfig struct {
	from *v1beta1.NMStateConfig
	host *netconfig.Host
	err  error
}

// NewNetworks indexes NMStateConfigs by namespace and by MAC.
func NewNetworks(ctx context.Context, informers cache.Informers) (*Networks, error) {
	configs, err := kube.NewIndex(ctx, informers, &v1beta1.NMStateConfig{}, "networks", func(config *v1beta1.NMStateConfig) []string {
		terms := []string{config.Namespace}
		for _, mac := range MACsOf(config) {
			terms = append(terms, config.Namespace+"/"+mac)
		}
		return terms
	})
	if err != nil {
		return nil, err
	}
	n := &Networks{Configs: configs}
	return n, configs.OnChange(func(before, after *v1beta1.NMStateConfig) {
		if after == nil {
			n.parsed.Delete(client.ObjectKeyFromObject(before))
		}
	})
}

// MACsOf returns the lower-case MACs of a config, which may be nil.
func MACsOf(config *v1beta1.NMStateConfig) (macs []string) {
	if config == nil {
		return nil
	}
	for _, nic := range config.Spec.Interfaces {
		macs = append(macs, strings.ToLower(nic.MACAddress))
	}
	// Only an identifier adds a card, and the word is quicker to find than the document is to parse.
	if !bytes.Contains(config.Spec.Config.Raw, []byte("identifier")) {
		return macs
	}
	if network, err := discovery.NetworkOf(config); err == nil {
		for _, nic := range network.NICs {
			if !slices.Contains(macs, nic.MAC) {
				macs = append(macs, nic.MAC)
			}
		}
	}
	return macs
}

// selectorOf differs from Kubernetes in that an empty selector matches nothing.
func selectorOf(env *v1beta1.InfraEnv) (labels.Selector, error) {
	wanted := &env.Spec.NMStateConfigLabelSelector
	if len(wanted.MatchLabels)+len(wanted.MatchExpressions) == 0 {
		return labels.Nothing(), nil
	}
	selector, err := metav1.LabelSelectorAsSelector(wanted)
	if err != nil {
		return labels.Nothing(), kube.Invalid("spec.nmStateConfigLabelSelector: %w", err)
	}
	return selector, nil
}

// Selects reports whether a config, which may be nil, is one of an InfraEnv's.
func Selects(env *v1beta1.InfraEnv, config *v1beta1.NMStateConfig) bool {
	selector, _ := selectorOf(env) // A bad selector matches nothing.
	return config != nil && selector.Matches(labels.Set(config.Labels))
}

// Of returns the networks that an InfraEnv selects.
func (n *Networks) Of(env *v1beta1.InfraEnv) (discovery.Network, error) {
	return n.among(env, n.Configs.Find(env.Namespace))
}

// OfMACs is Of for the configs that name one of these MACs.
func (n *Networks) OfMACs(env *v1beta1.InfraEnv, macs ...string) (discovery.Network, error) {
	var configs []*v1beta1.NMStateConfig
	for _, mac := range macs {
		configs = append(configs, n.Configs.Find(env.Namespace+"/"+mac)...)
	}
	return n.among(env, configs)
}

func (n *Networks) among(env *v1beta1.InfraEnv, configs []*v1beta1.NMStateConfig) (discovery.Network, error) {
	selector, err := selectorOf(env)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(configs, func(a, b *v1beta1.NMStateConfig) int { return cmp.Compare(a.Name, b.Name) })
	var hosts discovery.Network
	for _, config := range slices.Compact(configs) {
		if !selector.Matches(labels.Set(config.Labels)) {
			continue
		}
		parsed := n.parse(config)
		if parsed.err != nil {
			return nil, kube.Invalid("the NMStateConfig %s: %w", config.Name, parsed.err)
		}
		hosts = append(hosts, parsed.host)
	}
	if err := netconfig.CheckFleet(hosts); err != nil {
		return nil, kube.Invalid("%w", err)
	}
	return hosts, nil
}

func (n *Networks) parse(config *v1beta1.NMStateConfig) parsedConfig {
	key := client.ObjectKeyFromObject(config)
	if known, ok := n.parsed.Load(key); ok && known.(parsedConfig).from == config {
		return known.(parsedConfig)
	}
	parsed := parsedConfig{from: config}
	if parsed.host, parsed.err = discovery.NetworkOf(config); parsed.err == nil {
		parsed.host.Source = "the NMStateConfig " + config.Name
	}
	n.parsed.Store(key, parsed)
	return parsed
}

// InstalledNetwork returns the files that keep a host's network after its install.
func (c *Composer) InstalledNetwork(ctx context.Context, env *v1beta1.InfraEnv, h *hoststore.Host, format v1alpha1.FirstBoot) ([]wire.File, error) {
	macs := host.MACs(&h.Inventory)
	network, err := c.ownNetwork(ctx, client.ObjectKey{Namespace: h.Agent.Namespace, Name: h.Record.Boot.HostImage})
	if err == nil && network == nil {
		network, err = c.Networks.OfMACs(env, macs...)
	}
	own := netconfig.Select(network, macs)
	if err != nil || own == nil {
		return nil, err
	}
	if own.KeepMACs(h.Inventory.Interfaces); format == v1alpha1.FirstBootIgnition {
		return own.Keyfiles(h.Inventory.Interfaces), nil
	}
	return []wire.File{own.CloudInit()}, nil
}

// ownNetwork returns the network data of a PreprovisioningImage, if it has any.
func (c *Composer) ownNetwork(ctx context.Context, key client.ObjectKey) (discovery.Network, error) {
	image := c.Owners.HostImages.Get(key)
	if image == nil || image.Spec.NetworkDataName == "" {
		return nil, nil
	}
	key.Name = image.Spec.NetworkDataName
	secret, err := c.Inputs.Secret(ctx, key)
	if err != nil || len(secret.Data) == 0 {
		return nil, err
	}
	network, err := discovery.NetworkOfHost(secret.Data)
	if err != nil {
		return nil, kube.Invalid("the Secret %s: %w", key, err)
	}
	return network, nil
}
