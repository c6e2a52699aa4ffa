package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/peers"
)

// meetPeers does nothing for a hub that is alone by design.
func (h *hub) meetPeers(ctx context.Context) error {
	h.replica = &peers.Replica{
		Namespace: h.Namespace, ServerName: h.listeners.host, CA: h.ca, Live: h.live, Keys: h.keys, Presence: h.hosts.Presence, ImageReads: h.images.Overlays, Log: h.Log,
	}
	if !h.LeaderElection {
		return nil
	}
	host, port, err := advertised(h.PeerAddress, h.listeners.Secure.Addr().(*net.TCPAddr))
	if err != nil {
		host = "127.0.0.1" // With no route, its peers can only be on this machine.
	}
	h.replica.Address = net.JoinHostPort(host, cmp.Or(port, portOf(h.listeners.Secure)))
	if err := h.replica.Renew(ctx); err != nil {
		return fmt.Errorf("cannot announce this replica in the namespace %s: %w", h.Namespace, err)
	}
	return errors.Join(h.mgr.Add(kube.EveryReplica(h.replica.Announce)), h.mgr.Add(manager.RunnableFunc(h.replica.Gather)))
}
