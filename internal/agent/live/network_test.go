//go:build linux

package live

import (
	"context"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/agent/network"
)

func TestTheReverseNameIsAskedForAgainWhenALeaseComesLate(t *testing.T) {
	early, late, server := netip.MustParseAddr("fd00::5"), netip.MustParseAddr("192.0.2.5"), []netip.Addr{netip.MustParseAddr("192.0.2.2")}
	statuses := []network.Status{
		{Addresses: []netip.Addr{early}},
		{Addresses: []netip.Addr{early}, NameServers: server},
		{Addresses: []netip.Addr{early}, NameServers: server},
		{Addresses: []netip.Addr{early, late}, NameServers: server},
	}
	var asked []string
	lookUp := func(_ context.Context, address string) ([]string, error) {
		asked = append(asked, address)
		return map[string][]string{"192.0.2.5": {"node.test."}}[address], nil
	}
	changed := make(chan struct{})
	close(changed)
	name := reverseName(t.Context(), func() *network.Status { return &statuses[0] }, changed, time.Hour, lookUp, func() { statuses = statuses[1:] })
	if name != "node.test" || !slices.Equal(asked, []string{"fd00::5", "fd00::5", "192.0.2.5"}) {
		t.Errorf("the name is %q, after asking for %v", name, asked)
	}
}

func TestTheReverseNameIsAskedForOnceMoreAfterAPause(t *testing.T) {
	address := []netip.Addr{netip.MustParseAddr("192.0.2.5")}
	var answer []string
	lookUp := func(context.Context, string) ([]string, error) { return answer, nil }
	latest := func() *network.Status { return &network.Status{Addresses: address, NameServers: address} }
	if name := reverseName(t.Context(), latest, nil, 0, lookUp, func() { answer = []string{"node"} }); name != "node" {
		t.Errorf("the name is %q", name)
	}
}
