//go:build linux

package network

import (
	"context"
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The options of a router advertisement that the kernel leaves to others (RFC 8106).
const (
	optionServers = 25
	optionSearch  = 31
)

// maxHeard bounds what routers can make a host remember.
const maxHeard = 16

// advert is one such option. A lifetime of zero withdraws its values.
type advert struct {
	index    int
	lifetime time.Duration
	servers  []netip.Addr
	search   []string
}

// heard is a value and the end of its lifetime.
type heard[T comparable] struct {
	value T
	until time.Time
}

// advertised gathers an interface's options, since a router may send one for each value, and there may be several routers.
type advertised struct {
	servers []heard[netip.Addr]
	search  []heard[string]
}

// take returns all that holds after an advert.
func (known *advertised) take(a advert, now time.Time) lease {
	return lease{servers: renew(&known.servers, a.servers, a.lifetime, now), search: renew(&known.search, a.search, a.lifetime, now)}
}

func renew[T comparable](known *[]heard[T], values []T, lifetime time.Duration, now time.Time) (current []T) {
	for _, value := range values {
		if at := slices.IndexFunc(*known, func(h heard[T]) bool { return h.value == value }); at >= 0 {
			(*known)[at].until = now.Add(lifetime)
		} else {
			*known = append(*known, heard[T]{value, now.Add(lifetime)})
		}
	}
	*known = slices.DeleteFunc(*known, func(h heard[T]) bool { return !h.until.After(now) })
	*known = (*known)[:min(len(*known), maxHeard)]
	for _, h := range *known {
		current = append(current, h.value)
	}
	return current
}

// openAdverts subscribes to them. That must precede the first link's coming up.
func openAdverts() (*os.File, error) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_ROUTE)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(socket), "router advertisements")
	if err := unix.Bind(socket, &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: 1 << (unix.RTNLGRP_ND_USEROPT - 1)}); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func followAdverts(ctx context.Context, file *os.File, report func(advert)) {
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	buffer := make([]byte, 16<<10)
	for ctx.Err() == nil {
		n, _ := file.Read(buffer) // Routers repeat what was lost.
		messages, _ := syscall.ParseNetlinkMessage(buffer[:n])
		for _, message := range messages {
			if a, ok := parseAdvert(message.Data); ok && message.Header.Type == unix.RTM_NEWNDUSEROPT {
				report(a)
			}
		}
	}
}

// parseAdvert reads a struct nduseroptmsg and the option that follows it.
func parseAdvert(data []byte) (advert, bool) {
	const headerSize, valuesAt = 16, 8
	if len(data) < headerSize+valuesAt {
		return advert{}, false
	}
	option := data[headerSize:]
	kind, size := option[0], int(option[1])*8
	if size < valuesAt || size > len(option) {
		return advert{}, false
	}
	a := advert{index: int(binary.NativeEndian.Uint32(data[4:])), lifetime: time.Duration(binary.BigEndian.Uint32(option[4:])) * time.Second}
	switch values := option[valuesAt:size]; kind {
	case optionServers:
		for server := range slices.Chunk(values[:len(values)/16*16], 16) {
			a.servers = append(a.servers, netip.AddrFrom16([16]byte(server)))
		}
	case optionSearch:
		var labels []string
		for ; len(values) > 0 && int(values[0]) < len(values); values = values[1+int(values[0]):] {
			if values[0] > 0 {
				labels = append(labels, string(values[1:1+int(values[0])]))
			} else if labels != nil {
				a.search, labels = append(a.search, strings.Join(labels, ".")), nil
			}
		}
	default:
		return advert{}, false
	}
	return a, true
}
