package hyperconverged

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/operand"
)

var gauges = map[string]*prometheus.Desc{
	hcov1.ConditionAvailable:   gauge("available", "1 if every operand of the stack is available."),
	hcov1.ConditionUpgradeable: gauge("upgradeable", "1 if the stack is ready, so that it may be upgraded."),
}

var operandGauge = gauge("operand_healthy", "1 if the operand is known to have no complaint.", "operand")

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("rackwake_hyperconverged_"+name, help, append([]string{"namespace", "name", "cluster"}, labels...), nil)
}

// collector reads the cache at each scrape, so every replica answers alike and no series outlives its object.
type collector struct {
	all *kube.Index[*hcov1.HyperConverged]
}

func (collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range gauges {
		descriptions <- description
	}
	descriptions <- operandGauge
}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	for _, object := range c.all.All() {
		report := func(description *prometheus.Desc, holds bool, labels ...string) {
			value := 0.0
			if holds {
				value = 1
			}
			metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, append([]string{object.Namespace, object.Name, clusterOf(object).Name}, labels...)...)
		}
		for condition, description := range gauges {
			report(description, meta.IsStatusConditionTrue(object.Status.Conditions, condition))
		}
		for _, standing := range operand.Standings(&object.Status) {
			report(operandGauge, standing.Health == hcov1.HealthHealthy, standing.Kind)
		}
	}
}
