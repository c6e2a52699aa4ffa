package operand

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

// Cluster holds the facts about a cluster that decide its operands.
type Cluster struct {
	// Served holds the best version of each kind that is served.
	Served map[*Kind]string
	Nodes  []Node
	// Namespaces says which of those that Model.Namespaces names exist.
	Namespaces map[string]bool
	OpenShift  bool
	// TLSProfile is OpenShift's own, if it has one.
	TLSProfile *hcov1.TLSProfile
	BaseDomain string
}

// Node is one of the cluster's machines.
type Node struct {
	Labels       map[string]string
	Architecture string
}

// Labels that give a node its role.
const (
	WorkerLabel       = "node-role.kubernetes.io/worker"
	ControlPlaneLabel = "node-role.kubernetes.io/control-plane"
	masterLabel       = "node-role.kubernetes.io/master"
)

func (c Cluster) old(kind *Kind) bool {
	return c.Served[kind] != "" && c.Served[kind] == kind.OldVersion
}

func (c Cluster) nodesWhere(holds func(labels.Set) bool) []Node {
	var nodes []Node
	for _, node := range c.Nodes {
		if holds(node.Labels) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (c Cluster) workers() []Node {
	return c.nodesWhere(func(l labels.Set) bool { return l.Has(WorkerLabel) })
}

func (c Cluster) controlPlanes() []Node {
	return c.nodesWhere(func(l labels.Set) bool { return l.Has(ControlPlaneLabel) || l.Has(masterLabel) })
}

// HighlyAvailable reports whether a machine has another worker to migrate to.
func (c Cluster) HighlyAvailable() bool { return len(c.workers()) >= 2 }

func (c Cluster) nodeInfo(workload *hcov1.Placement) hcov1.NodeInfo {
	hosts := c.workers()
	if workload != nil && len(workload.NodeSelector) > 0 {
		selector := labels.SelectorFromValidatedSet(workload.NodeSelector)
		hosts = c.nodesWhere(func(l labels.Set) bool { return selector.Matches(l) })
	} else if len(hosts) == 0 {
		hosts = c.Nodes // kubeadm labels no node as a worker.
	}
	info := hcov1.NodeInfo{ControlPlaneArchitectures: architectures(c.controlPlanes()), WorkloadsArchitectures: architectures(hosts)}
	for _, name := range slices.Concat(info.ControlPlaneArchitectures, info.WorkloadsArchitectures) {
		if slices.Contains(info.WorkloadsArchitectures, name) {
			info.DefaultWorkloadArchitecture = name
			break
		}
	}
	return info
}

func architectures(nodes []Node) []string {
	var names []string
	for _, node := range nodes {
		if node.Architecture != "" && !slices.Contains(names, node.Architecture) {
			names = append(names, node.Architecture)
		}
	}
	slices.Sort(names)
	return names
}
