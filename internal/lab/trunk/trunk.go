// Package trunk is a switch in user space, for guests that must use a bond and
// a tagged VLAN on machines whose own kernel may have neither.
//
// Its ports carry one VLAN, tagged, and drop all else, DHCP included. Behind it
// is QEMU's user-mode network: a guest with a static address in 10.0.2.0/24
// finds the host at netns.HostAddress. It does not speak LACP.
package trunk

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/rackwake/rackwake/internal/lab/qemu"
)

const (
	typeAt     = 12
	headerSize = 14
	tagSize    = 4
	typeVLAN   = 0x8100
	typeIPv4   = 0x0800
	maxFrame   = 1 << 16
	// uplink is the index of the port that leads to the user-mode network.
	uplink = 0
)

var be = binary.BigEndian

// Switch serves one guest, through any number of its power cycles.
type Switch struct {
	vlan      uint16
	macs      []string
	listeners []net.Listener
	readers   sync.WaitGroup

	mu     sync.Mutex
	closed bool
	ports  []net.Conn
	// active is the port on which the guest last spoke.
	active    int
	forwarded []int
}

// Start returns a switch with a port for each of a guest's cards.
func Start(vlan uint16, macs ...string) (*Switch, error) {
	s := &Switch{vlan: vlan, macs: macs, ports: make([]net.Conn, len(macs)+1), forwarded: make([]int, len(macs)+1)}
	for port := range s.ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.listeners = append(s.listeners, listener)
		s.readers.Go(func() { s.accept(port, listener) })
	}
	return s, nil
}

// Attach adds the cards, and the network behind the switch, to a machine.
func (s *Switch) Attach(config *qemu.Config) {
	socket := func(port int) string { return "socket,connect=" + s.listeners[port].Addr().String() }
	for n, mac := range s.macs {
		config.NICs = append(config.NICs, qemu.NIC{MAC: mac, Netdev: socket(n + 1)})
	}
	config.ExtraArgs = append(config.ExtraArgs,
		"-netdev", socket(uplink)+",id=trunk-uplink", "-netdev", "user,ipv6=off,id=trunk-user",
		"-netdev", "hubport,id=trunk-a,hubid=0,netdev=trunk-uplink", "-netdev", "hubport,id=trunk-b,hubid=0,netdev=trunk-user")
}

// Forwarded returns how many frames the switch has taken from a card, counted from 0.
func (s *Switch) Forwarded(card int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.forwarded[card+1]
}

// Close stops the switch.
func (s *Switch) Close() error {
	var failures []error
	for _, listener := range s.listeners {
		failures = append(failures, listener.Close())
	}
	s.mu.Lock()
	s.closed = true
	for _, connection := range s.ports {
		if connection != nil {
			_ = connection.Close() // Its reader may have closed it.
		}
	}
	s.mu.Unlock()
	s.readers.Wait()
	return errors.Join(failures...)
}

func (s *Switch) accept(port int, listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		s.mu.Lock()
		s.ports[port] = connection
		closed := s.closed
		s.mu.Unlock()
		if !closed {
			s.read(port, connection)
		}
		_ = connection.Close()
	}
}

// read takes frames as QEMU sends them: each after its length.
func (s *Switch) read(port int, connection net.Conn) {
	buffer := make([]byte, maxFrame)
	for {
		if _, err := io.ReadFull(connection, buffer[:4]); err != nil || be.Uint32(buffer) > maxFrame {
			return
		}
		frame := buffer[:be.Uint32(buffer)]
		if _, err := io.ReadFull(connection, frame); err != nil {
			return
		}
		frame, targets := s.route(port, frame)
		for _, target := range targets {
			// A frame for a machine that is off is lost, as on a wire.
			_, _ = target.Write(append(be.AppendUint32(nil, uint32(len(frame))), frame...))
		}
	}
}

// route returns a frame as it leaves, and the ports by which it does.
func (s *Switch) route(from int, frame []byte) ([]byte, []net.Conn) {
	if len(frame) < headerSize+tagSize {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var targets []net.Conn
	if from == uplink {
		targets = slices.Clone(s.ports[1:])
		if unicast := frame[0]&1 == 0; unicast && s.active != uplink {
			targets = []net.Conn{s.ports[s.active]}
		}
		frame = slices.Concat(frame[:typeAt], be.AppendUint16(be.AppendUint16(nil, typeVLAN), s.vlan), frame[typeAt:])
	} else if be.Uint16(frame[typeAt:]) == typeVLAN && be.Uint16(frame[typeAt+2:])&0xfff == s.vlan {
		if frame = slices.Concat(frame[:typeAt], frame[typeAt+tagSize:]); !isDHCP(frame) {
			targets, s.active = []net.Conn{s.ports[uplink]}, from
			s.forwarded[from]++
		}
	}
	return frame, slices.DeleteFunc(targets, func(c net.Conn) bool { return c == nil })
}

func isDHCP(frame []byte) bool {
	const protocolAt, udp, serverPort = 9, 17, 67
	packet := frame[headerSize:]
	if be.Uint16(frame[typeAt:]) != typeIPv4 || len(packet) <= protocolAt || packet[protocolAt] != udp {
		return false
	}
	portAt := int(packet[0]&0xf)*4 + 2
	return len(packet) >= portAt+2 && be.Uint16(packet[portAt:]) == serverPort
}
