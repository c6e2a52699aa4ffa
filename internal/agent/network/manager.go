//go:build linux

// Package network brings up the built-in image's network and keeps it up.
package network

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/agent/hardware"
)

const scanInterval = 500 * time.Millisecond

// Manager runs DHCP on every card that has a link.
type Manager struct {
	Log *slog.Logger

	mu     sync.Mutex
	leases map[string]lease
}

// Run keeps the network up until ctx ends.
func (m *Manager) Run(ctx context.Context) {
	m.leases = map[string]lease{}
	started := map[int]bool{}
	for ctx.Err() == nil {
		links, _ := netlink.LinkList()
		for _, link := range links {
			attrs := link.Attrs()
			if attrs.Flags&net.FlagUp == 0 {
				if hardware.IsCard(link) {
					_ = netlink.LinkSetName(link, hardware.Root("/").NICNames(attrs.Name, hardware.PermanentMAC(link))[0])
				}
				_ = netlink.LinkSetUp(link)
			} else if hardware.IsCard(link) && attrs.RawFlags&unix.IFF_LOWER_UP != 0 && !started[attrs.Index] {
				started[attrs.Index] = true
				go keepDHCP4(ctx, link, func(next lease, err error) {
					m.mu.Lock()
					defer m.mu.Unlock()
					if next.hostname != "" {
						_ = unix.Sethostname([]byte(next.hostname))
					}
					m.Log.Info("lease", "error", err, "apply", replace(link, m.leases[attrs.Name], next))
					m.leases[attrs.Name] = next
				})
			}
		}
		_ = backoff.Sleep(ctx, scanInterval)
	}
}
