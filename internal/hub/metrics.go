package hub

import (
	"cmp"
	"context"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

// No metric has a label per host: there may be ten thousand.
type instruments struct {
	registry    *prometheus.Registry
	bmcFailures prometheus.Counter
	bytesServed prometheus.Counter
	refused     prometheus.Counter
	dismissed   prometheus.Counter
}

func newInstruments() instruments {
	registry := prometheus.NewRegistry()
	counter := func(name, help string) prometheus.Counter {
		return promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return instruments{
		registry, counter("rackwake_bmc_errors_total", "Visits to a BMC that failed."),
		counter("rackwake_image_bytes_served_total", "Bytes of images and network-boot files that were sent."),
		counter("rackwake_agent_requests_refused_total", "Requests of hosts that were answered 429."),
		counter("rackwake_connections_dismissed_total", "Slow or idle connections that were closed to make room for others."),
	}
}

// measureHosts derives the hosts' metrics from the cache, so every replica has them.
func (h *hub) measureHosts(context.Context) error {
	factory := promauto.With(h.registry)
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "rackwake_paused", Help: "1 while the hub is paused."}, func() float64 { return float64(min(len(h.pause.Notice()), 1)) })
	hosts := factory.NewGaugeVec(prometheus.GaugeOpts{Name: "rackwake_hosts", Help: "Agents by state."}, []string{"state"})
	approved := factory.NewCounterVec(prometheus.CounterOpts{Name: "rackwake_csrs_approved_total", Help: "Certificate requests of installs that were approved."}, []string{"type"})
	stages := factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rackwake_install_stage_seconds", Help: "How long the stages of installs took.", Buckets: []float64{1, 5, 15, 30, 60, 120, 300, 600, 1200, 2400, 3600},
	}, []string{"stage"})
	return h.hosts.Agents.OnChange(func(before, after *v1beta1.Agent) {
		for agent, change := range map[*v1beta1.Agent]float64{before: -1, after: +1} {
			if agent != nil && before != after {
				hosts.WithLabelValues(cmp.Or(string(agent.Status.DebugInfo.State), "unknown")).Add(change)
			}
		}
		if before == nil || after == nil {
			return
		}
		if was, is := before.Status.Progress, after.Status.Progress; was.CurrentStage != is.CurrentStage && was.CurrentStage != "Failed" && was.StageStartTime != nil && is.StageStartTime != nil {
			stages.WithLabelValues(was.CurrentStage).Observe(is.StageStartTime.Sub(was.StageStartTime.Time).Seconds())
		}
		for _, request := range after.Status.CSRStatus.ApprovedCSRs {
			if !slices.ContainsFunc(before.Status.CSRStatus.ApprovedCSRs, func(known v1beta1.ApprovedCSR) bool { return known.Name == request.Name }) {
				approved.WithLabelValues(request.Type).Inc()
			}
		}
	})
}
