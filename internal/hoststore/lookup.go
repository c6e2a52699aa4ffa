package hoststore

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
)

// The prefixes of the index's terms.
const (
	byMark     = "mark:"
	byImage    = "image:"
	byMachine  = "machine:"
	byInfraEnv = "env:"
	byCluster  = "cluster:"
	byNode     = "node:"
	byProfile  = "profile:"
	bySecret   = "secret:"
)

func terms(agent *v1beta1.Agent) []string {
	h, _ := Read(agent) // A held host is still found by what can be read of it.
	record, namespace := &h.Record, agent.Namespace+"/"
	infraEnv := record.InfraEnv
	if infraEnv == "" {
		infraEnv = agent.Labels[v1beta1.InfraEnvLabel]
	}
	terms := []string{byInfraEnv + namespace + infraEnv}
	for _, mark := range host.Marks(&h.Inventory) {
		terms = append(terms, byMark+mark)
	}
	if record.Boot.HostImage != "" {
		terms = append(terms, byImage+namespace+record.Boot.HostImage)
	}
	if machine := agent.Labels[v1beta1.BareMetalHostLabel]; machine != "" {
		terms = append(terms, byMachine+namespace+machine)
	}
	for _, cluster := range []string{host.WantedCluster(agent), record.Binding.Cluster} {
		if cluster != "" {
			terms = append(terms, byCluster+cluster, byNode+cluster+"/"+host.NodeName(agent, *record, &h.Inventory))
		}
	}
	for _, owed := range record.Owed {
		terms = append(terms, byCluster+owed.Cluster)
	}
	if profile := host.WishesOf(agent).Profile; profile != "" {
		terms = append(terms, byProfile+namespace+profile)
	}
	if ref := agent.Spec.IgnitionEndpointTokenReference; ref != nil {
		terms = append(terms, bySecret+cmp.Or(ref.Namespace, agent.Namespace)+"/"+ref.Name)
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// OfInfraEnv returns the Agents that registered through an InfraEnv. Like
// every look-up here, it returns shared objects that must not be changed.
func (s *Store) OfInfraEnv(key client.ObjectKey) []*v1beta1.Agent {
	return s.Agents.Find(byInfraEnv + key.String())
}

// OfCluster returns the Agents that are bound to a cluster, ask to be, or owe it a clean-up.
func (s *Store) OfCluster(key client.ObjectKey) []*v1beta1.Agent {
	return s.Agents.Find(byCluster + key.String())
}

// OfNode returns the Agents that have, or would get, a name in a cluster.
func (s *Store) OfNode(cluster client.ObjectKey, name string) []*v1beta1.Agent {
	return s.Agents.Find(byNode + cluster.String() + "/" + name)
}

// OfProfile returns the Agents whose own annotation names an InstallProfile.
func (s *Store) OfProfile(key client.ObjectKey) []*v1beta1.Agent {
	return s.Agents.Find(byProfile + key.String())
}

// OfSecret returns the Agents whose spec names a Secret.
func (s *Store) OfSecret(key client.ObjectKey) []*v1beta1.Agent {
	return s.Agents.Find(bySecret + key.String())
}

// WithMAC returns the Agents of all namespaces that have a lower-case MAC.
func (s *Store) WithMAC(mac string) []*v1beta1.Agent { return s.WithMark(mac) }

// WithMark is WithMAC for any of host.Marks.
func (s *Store) WithMark(mark string) []*v1beta1.Agent { return s.Agents.Find(byMark + mark) }

// OfHostImage returns the Agents that last booted a PreprovisioningImage.
func (s *Store) OfHostImage(key client.ObjectKey) []*v1beta1.Agent {
	return s.Agents.Find(byImage + key.String())
}

// OfMachine returns the Agents whose label names a BareMetalHost.
func (s *Store) OfMachine(key client.ObjectKey) []*v1beta1.Agent {
	return s.Agents.Find(byMachine + key.String())
}

// MaxSharers is how many Agents may have one MAC before that counts as a vendor's habit.
const MaxSharers = 4

// RivalsAffected returns the Agents that share a MAC or a node name which one Agent has just taken or given up.
func (s *Store) RivalsAffected(before, after *v1beta1.Agent) (rivals []*v1beta1.Agent) {
	if before != nil && after != nil && before.Generation == after.Generation && maps.Equal(before.Annotations, after.Annotations) {
		return nil
	}
	held := map[string]int{}
	for _, agent := range []*v1beta1.Agent{before, after} {
		if agent != nil {
			for _, term := range terms(agent) {
				held[term]++
			}
		}
	}
	for term, count := range held {
		if count > 1 || !strings.HasPrefix(term, byNode) && !strings.HasPrefix(term, byMark) {
			continue
		}
		if sharers := s.Agents.Find(term); strings.HasPrefix(term, byNode) || len(sharers) <= MaxSharers+1 {
			rivals = append(rivals, sharers...)
		}
	}
	return rivals
}
