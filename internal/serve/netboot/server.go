// Package netboot boots machines from the network beside a site's own DHCP
// server: proxyDHCP, TFTP and UEFI HTTP boot. It never hands out an address.
package netboot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/server4"
	"github.com/pin/tftp/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overlay"
)

const (
	proxyPort, tftpPort = 4011, 69
	loaderPath          = "/ipxe/"
)

// Server holds what the answers rest on.
type Server struct {
	Interface string
	// Dir holds the iPXE programs.
	Dir     string
	Address discovery.Address
	// Fallback is the InfraEnv for machines that no BareMetalHost describes. It may be zero.
	Fallback client.ObjectKey
	Hosts    *hoststore.Store
	Owners   *overlay.Owners
	Machines *kube.Index[*metal3.BareMetalHost]
	Log      *slog.Logger

	ip       net.IP
	programs map[string][]byte
	dhcp     [2]*server4.Server
	tftp     *net.UDPConn
}

// Listen reads the programs and takes the ports. Hosts, Owners and Machines may be set after it.
func (s *Server) Listen() (err error) {
	if s.programs, err = readPrograms(s.Dir, s.Log); err != nil {
		return err
	}
	if s.ip, err = addressOf(s.Interface); err != nil {
		return fmt.Errorf("--netboot-interface %s: %w", s.Interface, err)
	}
	var failures [3]error
	s.dhcp[0], failures[0] = server4.NewServer(s.Interface, &net.UDPAddr{Port: dhcpv4.ServerPort}, s.offer)
	s.dhcp[1], failures[1] = server4.NewServer(s.Interface, &net.UDPAddr{Port: proxyPort}, s.confirm)
	s.tftp, failures[2] = net.ListenUDP("udp4", &net.UDPAddr{IP: s.ip, Port: tftpPort})
	if err := cmp.Or(failures[:]...); err != nil {
		return fmt.Errorf("network boot needs the UDP ports 67, 69 and 4011 on %s: %w; free them, and give the hub CAP_NET_BIND_SERVICE and CAP_NET_RAW", s.Interface, err)
	}
	return nil
}

func addressOf(name string) (net.IP, error) {
	card, err := net.InterfaceByName(name)
	if err != nil {
		return nil, errors.New("there is no such interface")
	}
	addresses, err := card.Addrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil {
			return network.IP.To4(), nil
		}
	}
	return nil, cmp.Or(err, errors.New("it has no IPv4 address; give it one"))
}

// Mount adds the route of UEFI HTTP boot.
func (s *Server) Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET "+loaderPath+"{name}", func(w http.ResponseWriter, r *http.Request) {
		program := s.programs[r.PathValue("name")]
		if program == nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/efi")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(program))
	})
}

// Serve answers until the context ends.
func (s *Server) Serve(ctx context.Context) error {
	files := tftp.NewServer(func(name string, to io.ReaderFrom) error {
		// Some firmware ends the name with a byte of 255.
		program := s.programs[strings.TrimPrefix(strings.TrimSuffix(name, "\xff"), "/")]
		if program == nil {
			return os.ErrNotExist
		}
		_, err := to.ReadFrom(bytes.NewReader(program))
		return err
	}, nil)
	ended := make(chan error, 3)
	go func() { ended <- files.Serve(s.tftp) }()
	for _, server := range s.dhcp {
		go func() { ended <- server.Serve() }()
	}
	defer s.Close()
	select {
	case <-ctx.Done():
		return nil
	case err := <-ended:
		return fmt.Errorf("network boot stopped: %w", err)
	}
}

// Close frees the ports that Listen took. It may be called more than once.
func (s *Server) Close() {
	for _, server := range s.dhcp {
		if server != nil {
			_ = server.Close()
		}
	}
	if s.tftp != nil {
		_ = s.tftp.Close()
	}
}
