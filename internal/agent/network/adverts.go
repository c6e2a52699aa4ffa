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

	"golang.org/x/sys/unix"
)

// The options of a router advertisement that the kernel leaves to others (RFC 8106).
const (
	optionServers = 25
	optionSearch  = 31
)

// advert is one such option. A withdrawn one has no values.
type advert struct {
	index  int
	option byte
	lease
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
	a, size := advert{index: int(binary.NativeEndian.Uint32(data[4:])), option: option[0]}, int(option[1])*8
	if size < valuesAt || size > len(option) || a.option != optionServers && a.option != optionSearch {
		return advert{}, false
	}
	values := option[valuesAt:size]
	switch lifetime := binary.BigEndian.Uint32(option[4:]); {
	case lifetime == 0:
	case a.option == optionServers:
		for server := range slices.Chunk(values[:len(values)/16*16], 16) {
			a.servers = append(a.servers, netip.AddrFrom16([16]byte(server)))
		}
	default:
		var labels []string
		for ; len(values) > 0 && int(values[0]) < len(values); values = values[1+int(values[0]):] {
			if values[0] > 0 {
				labels = append(labels, string(values[1:1+int(values[0])]))
			} else if labels != nil {
				a.search, labels = append(a.search, strings.Join(labels, ".")), nil
			}
		}
	}
	return a, true
}
