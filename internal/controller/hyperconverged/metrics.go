package hyperconverged

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/kube"
)

var gauges = map[string]*prometheus.Desc{
	hcov1.ConditionAvailable:   gauge("available", "1 if every operand of the stack is available."),
	hcov1.ConditionUpgradeable: gauge("upgradeable", "1 if the stack is ready, so that it may be upgraded."),
}

func gauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("rackwake_hyperconverged_"+name, help, []string{"namespace", "name", "cluster"}, nil)
}

// collector reads the cache at each scrape, so every replica answers alike and no series outlives its object.
type collector struct {
	all *kube.Index[*hcov1.HyperConverged]
}

func (collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range gauges {
		descriptions <- description
	}
}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	for _, object := range c.all.All() {
		for condition, description := range gauges {
			value := 0.0
			if meta.IsStatusConditionTrue(object.Status.Conditions, condition) {
				value = 1
			}
			metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, object.Namespace, object.Name, clusterOf(object).Name)
		}
	}
}
