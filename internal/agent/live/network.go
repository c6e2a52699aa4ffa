//go:build linux

package live

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/console"
	"github.com/rackwake/rackwake/internal/agent/network"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// settleTime is how long the registration waits for a name and for the time.
const settleTime = 3 * time.Second

// resolverLag is over the five seconds for which Go goes on using the name servers that it has read.
const resolverLag = 6 * time.Second

// bringUpNetwork returns once the host has an address, and keeps the network,
// the host's name and the clock right from then on.
func bringUpNetwork(ctx context.Context, timeSources []string, log *slog.Logger, screen *console.Console) error {
	hosts, err := staticNetworks()
	if err != nil {
		return err
	}
	raw, _ := os.ReadFile("/etc/hostname") // Only an override writes it.
	fixedName := strings.TrimSpace(usertext.CleanString(string(raw)))
	var latest atomic.Pointer[network.Status]
	ready, changed, failed := make(chan struct{}), make(chan struct{}, 1), make(chan error, 1)
	markReady := sync.OnceFunc(func() { close(ready) })
	observe := func(status network.Status) {
		latest.Store(&status)
		setHostname(cmp.Or(fixedName, status.Hostname), log)
		screen.Update(func(v *console.View) { v.Network, v.NetworkTrouble = status.Lines, status.Trouble })
		if status.Ready {
			markReady()
		}
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	go func() {
		failed <- network.Run(ctx, network.Options{Hosts: hosts, ResolvConf: "/etc/resolv.conf", Log: log, Observe: observe})
	}()
	select {
	case err := <-failed:
		return cmp.Or(err, ctx.Err())
	case <-ready:
	}

	timeTried := make(chan struct{})
	go keepTime(ctx, func() []string { return slices.Concat(timeSources, latest.Load().TimeServers) }, timeTried, log)
	settling, cancel := context.WithTimeout(ctx, settleTime)
	defer cancel()
	nameTried := make(chan struct{})
	go func() {
		tried := sync.OnceFunc(func() { close(nameTried) })
		defer tried()
		if fixedName == "" {
			setHostname(reverseName(ctx, latest.Load, changed, resolverLag, net.DefaultResolver.LookupAddr, tried), log)
		}
	}()
	for _, tried := range []chan struct{}{nameTried, timeTried} {
		select {
		case <-tried:
		case <-settling.Done():
		}
	}
	return ctx.Err()
}

// reverseName returns the name of any of the host's addresses, or "" once DHCP has given one. It asks again whenever they
// or the name servers change, since the main lease may come last, and once more after a pause, in which the resolver catches up.
func reverseName(ctx context.Context, latest func() *network.Status, changed <-chan struct{}, pause time.Duration, lookUp func(context.Context, string) ([]string, error), tried func()) string {
	var again <-chan time.Time
	for asked, due := (&network.Status{}), false; latest().Hostname == ""; {
		status := latest()
		if len(status.NameServers) > 0 && (!slices.Equal(status.Addresses, asked.Addresses) || !slices.Equal(status.NameServers, asked.NameServers)) {
			due, again = true, time.After(pause)
		}
		for i := 0; due && i < len(status.Addresses); i++ {
			if names, _ := lookUp(ctx, status.Addresses[i].String()); len(names) > 0 && latest().Hostname == "" {
				return strings.TrimSuffix(names[0], ".")
			}
		}
		asked, due = status, false
		tried()
		select {
		case <-changed:
		case <-again:
			due = true
		case <-ctx.Done():
			return ""
		}
	}
	return ""
}

func staticNetworks() ([]*netconfig.Host, error) {
	data, err := os.ReadFile(wire.NetworkPath)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return netconfig.Decode(data)
}

func setHostname(name string, log *slog.Logger) {
	if name == "" {
		return
	}
	if err := unix.Sethostname([]byte(name)); err != nil {
		log.Warn("cannot set the host name", "name", name, "error", err)
	}
}
