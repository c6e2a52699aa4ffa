# Prometheus rules for a hub.
groups:
- name: rackwake
  rules:
  - alert: RackwakeInstallFailed
    expr: max(rackwake_hosts{state="error"}) > 0
    for: 5m
    annotations: {summary: 'An install failed; see "rackwake hosts" and "rackwake why".'}
  - alert: RackwakeHostNeedsAction
    expr: max by (state) (rackwake_hosts{state=~".*pending-user-action|disconnected.*"}) > 0
    for: 30m
    annotations: {summary: "Hosts have been {{ $labels.state }} for half an hour."}
  - alert: RackwakeBMCErrors
    expr: sum(increase(rackwake_bmc_errors_total[15m])) > 0
    for: 30m
    annotations: {summary: 'A BMC keeps failing; see "kubectl get bmh -A".'}
  - alert: RackwakeVirtualizationUnavailable
    expr: rackwake_hyperconverged_available == 0
    for: 15m
    annotations: {summary: "The HyperConverged {{ $labels.namespace }}/{{ $labels.name }} is not available."}
  - alert: RackwakePaused
    expr: max(rackwake_paused) == 1
    for: 4h
    annotations: {summary: 'The hub has been paused for four hours; see "rackwake resume".'}
