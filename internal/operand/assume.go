package operand

// Assumption describes a cluster that is not at hand.
type Assumption struct {
	// Old chooses the operators of 2019.
	Old                    bool
	OpenShift              bool
	ControlPlanes, Workers int
}

// Cluster returns one that has every operator of that generation, and the namespaces that the model names.
func (a Assumption) Cluster(m *Model) Cluster {
	cluster := Cluster{Served: map[*Kind]string{}, Namespaces: map[string]bool{}, OpenShift: a.OpenShift}
	for _, kind := range Kinds {
		if a.Old && kind.Operator != "" {
			cluster.Served[kind] = kind.OldVersion
		} else if kind.Versions[0] != kind.OldVersion {
			cluster.Served[kind] = kind.Versions[0]
		}
	}
	for _, name := range m.Namespaces() {
		cluster.Namespaces[name] = true
	}
	// No rule counts beyond two.
	for label, count := range map[string]int{ControlPlaneLabel: a.ControlPlanes, WorkerLabel: a.Workers} {
		for range min(count, 2) {
			cluster.Nodes = append(cluster.Nodes, Node{Labels: map[string]string{label: ""}})
		}
	}
	return cluster
}
