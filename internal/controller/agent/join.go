package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/csr"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/target"
	"github.com/rackwake/rackwake/internal/token"
)

// A join token is short-lived, and is extended for as long as first boot keeps trying.
const (
	extendEvery = spoke.TokenLifetime / 2
	extendFor   = 24 * time.Hour
)

// followJoin moves an install on by what its cluster shows, and does our part there.
func (c *Controller) followJoin(ctx context.Context, p *pass, h *hoststore.Host) {
	var seen host.Joining
	if err := c.observe(ctx, p, h, &seen); err != nil {
		seen.Unfinished = true
		if seen.Obstacle = worthTelling(p, err); seen.Obstacle == "" {
			return
		}
	}
	now := time.Now()
	h.Record = h.Record.Observed(seen, now)
	if attempt := h.Record.Attempt; h.Record.Underway() && !attempt.NodeReadyAt.IsZero() {
		p.RecheckIn(attempt.NodeReadyAt.Add(host.CSRWait).Sub(now))
	}
}

func (c *Controller) observe(ctx context.Context, p *pass, h *hoststore.Host, seen *host.Joining) error {
	attempt := h.Record.Attempt
	cluster, err := c.Targets.Clusters.Find(kube.ParseKey(h.Record.Binding.Cluster))
	if err != nil {
		return err
	}
	// A record can be written by hand, so the binding alone proves nothing.
	if !c.Targets.Admits(cluster.Deployment, h.Agent.Namespace) {
		return kube.Invalid("the cluster does not accept hosts from the namespace %s; add that to the ClusterDeployment's annotation %s", h.Agent.Namespace, v1alpha1.AgentNamespacesAnnotation)
	}
	connection, view, err := c.view(ctx, cluster)
	if err != nil {
		return err
	}
	install := csr.Install{NodeName: attempt.Plan.NodeName, Addresses: attempt.Addresses, Began: connection.OwnTime(attempt.ClaimedAt), Node: view.Node(attempt.Plan.NodeName)}
	if install.Node != nil && install.Node.CreationTimestamp.Time.Before(install.Began) {
		return kube.Invalid("the cluster has an older Node named %s; delete it", install.NodeName)
	}
	if attempt.Plan.Join == v1alpha1.JoinKubeadm {
		install.TokenID = token.BootstrapID(attempt.ID)
	}
	seen.NodeExists, seen.NodeReady = install.Node != nil, install.Node != nil && spoke.Ready(install.Node)
	if seen.NodeExists {
		seen.BootID, seen.Identity = install.Node.Status.NodeInfo.BootID, host.IdentityOf(install.Node)
	}
	if seen.NodeExists && !seen.NodeReady {
		seen.Obstacle = "the Node is not Ready; if that lasts, check its network plugin"
	}
	// The Machines are listed only for a request that waits.
	leftToCluster := sync.OnceValues(func() (bool, error) {
		if attempt.Plan.Join == v1alpha1.JoinKubeadm || !approvesItself(h.Agent, cluster) {
			return false, nil
		}
		return connection.HasMachine(ctx, install.NodeName)
	})
	for _, request := range view.Requests(install.NodeName) {
		kind, flaw := csr.Judge(request, install)
		at, approved := csr.ApprovedAt(request)
		switch {
		case errors.Is(flaw, csr.ErrNotOurs):
		case flaw != nil && !approved:
			seen.Obstacle = fmt.Sprintf("the certificate request %s was left pending: %v", request.Name, flaw)
		case flaw == nil && approved:
			seen.Approved = append(seen.Approved, host.CSR{Name: request.Name, Kind: kind, ApprovedAt: at})
		case flaw == nil && h.Agent.Spec.Approved:
			if left, unknown := leftToCluster(); unknown != nil {
				err = errors.Join(err, fmt.Errorf("cannot tell whether the host has a Machine: %w", unknown))
			} else if !left {
				// It is recorded once the watch shows it approved.
				seen.Unfinished, err = true, errors.Join(err, connection.Approve(ctx, request))
			} else if seen.Obstacle == "" && !seen.NodeReady {
				// This is no fault, so it hides none, and does not stay on a finished install.
				seen.Obstacle = fmt.Sprintf("the certificate request %s is left to the cluster's own approver", request.Name)
			}
		}
	}
	if labels := attempt.Plan.Wishes.NodeLabels; seen.NodeReady && !hasLabels(install.Node, labels) {
		err = errors.Join(err, connection.LabelNode(ctx, install.NodeName, labels))
	}
	switch {
	case !h.Agent.Spec.Approved && !seen.NodeReady:
		seen.Obstacle = host.UnapprovedText + ", so the hub does nothing for its join; approve it again"
	case install.TokenID == "" || install.Node != nil:
	case time.Since(attempt.ClaimedAt) > extendFor:
		if seen.Obstacle == "" && len(attempt.CSRs)+len(seen.Approved) == 0 {
			seen.Obstacle = host.OldTokenText + ", and has expired or soon will; run \"kubeadm join\" on it with a token of yours, or unbind it and install it again"
		}
	default:
		err = errors.Join(err, c.extendToken(ctx, p, h, connection))
	}
	return err
}

// approvesItself reports whether OpenShift's machine approver will see to the host's requests.
func approvesItself(agent *v1beta1.Agent, cluster target.Cluster) bool {
	spec := &cluster.Install.Spec
	userManaged := spec.Networking.UserManagedNetworking != nil && *spec.Networking.UserManagedNetworking
	singleNode := spec.ProvisionRequirements.ControlPlaneAgents == 1 && spec.ProvisionRequirements.WorkerAgents == 0
	return agent.Labels[v1beta1.BareMetalHostLabel] != "" && !userManaged && !singleNode
}

func hasLabels(node *corev1.Node, labels map[string]string) bool {
	for name, value := range labels {
		if found, ok := node.Labels[name]; !ok || found != value {
			return false
		}
	}
	return true
}

func (c *Controller) extendToken(ctx context.Context, p *pass, h *hoststore.Host, connection *spoke.Cluster) error {
	attempt := h.Record.Attempt
	last := attempt.ClaimedAt
	if at, ok := c.extended.Load(h.Key()); ok && at.(time.Time).After(last) {
		last = at.(time.Time)
	}
	if left := extendEvery - time.Since(last); left > 0 {
		p.RecheckIn(left)
		return nil
	}
	err := connection.ExtendToken(ctx, attempt.ID, c.Keys.Active().BootstrapSecret(attempt.ID), attempt.Plan.NodeName)
	if err == nil {
		c.extended.Store(h.Key(), time.Now())
		p.RecheckIn(extendEvery)
	}
	return err
}
