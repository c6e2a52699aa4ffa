package hub

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rackwake/rackwake/internal/bases"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/serve/netboot"
)

// Listeners are the hub's ports. They are opened first, so that a clash stops it before anything is written.
type Listeners struct {
	// Plain and Admin are nil when they are off.
	Secure, Plain, Admin net.Listener
	Address              discovery.Address
	host                 string
	// pinned is the CA of the user's certificate, if there is one.
	pinned string
	// netboot is nil when it is off.
	netboot *netboot.Server
}

// Listen opens the ports, works out how hosts reach them, and reads the files that they serve from. The options have passed Check.
func Listen(o *Options) (_ *Listeners, err error) {
	for _, path := range o.DiscoveryImages {
		if _, err := bases.BuiltInArchitecture(path); err != nil {
			return nil, err
		}
	}
	l := &Listeners{}
	defer func() {
		if err != nil {
			l.Close()
		}
	}()
	if l.Secure, err = listen("--listen", o.Listen); err != nil {
		return nil, err
	}
	if o.HTTPListen != "" {
		if l.Plain, err = listen("--http-listen", o.HTTPListen); err != nil {
			return nil, err
		}
	}
	if o.AdminListen != "" {
		if l.Admin, err = listen("--admin-listen", o.AdminListen); err != nil {
			return nil, err
		}
	}
	var port string
	if l.host, port, err = advertised(o.Advertise, l.Secure.Addr().(*net.TCPAddr)); err != nil {
		return nil, err
	}
	l.Address.Secure = "https://" + net.JoinHostPort(l.host, cmp.Or(port, portOf(l.Secure)))
	if l.Address.Boot = l.Address.Secure; l.Plain != nil {
		l.Address.Boot = "http://" + net.JoinHostPort(l.host, portOf(l.Plain))
	}
	if o.TLSCert != "" {
		if l.pinned, err = o.pinnedCA(l.host); err != nil {
			return nil, err
		}
	}
	if o.NetbootInterface != "" {
		l.netboot = &netboot.Server{Interface: o.NetbootInterface, Dir: o.IPXEDir, Address: l.Address, Fallback: kube.ParseKey(o.NetbootInfraEnv), Log: o.Log}
		if err := l.netboot.Listen(); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (o *Options) checkAddresses() error {
	for flag, address := range map[string]string{"--listen": o.Listen, "--http-listen": o.HTTPListen, "--admin-listen": o.AdminListen} {
		if _, _, err := net.SplitHostPort(address); err != nil && (address != "" || flag == "--listen") {
			return fmt.Errorf("%s is %q; give an address like :8443 or 192.0.2.10:8443", flag, address)
		}
	}
	if _, _, ok := splitName(o.Advertise); !ok && o.Advertise != "" {
		return fmt.Errorf("--advertise is %q; give the name or address at which hosts reach this machine, with or without a port, and no scheme", o.Advertise)
	}
	if _, _, ok := splitName(o.PeerAddress); !ok && o.PeerAddress != "" && o.LeaderElection {
		return fmt.Errorf("--peer-address is %q; give the address at which other replicas reach this one", o.PeerAddress)
	}
	return nil
}

func portOf(listener net.Listener) string { return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port) }

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("the address %s is already in use; stop the program that listens there, or choose another port with %s", address, flag)
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address with %s", address, errors.Unwrap(err), flag)
	}
	return listener, nil
}

func advertised(text string, listening *net.TCPAddr) (host, port string, err error) {
	if text == "" && !listening.IP.IsUnspecified() {
		return listening.IP.String(), "", nil
	}
	if text == "" {
		address, err := utilnet.ChooseHostInterface()
		if err != nil {
			return "", "", errors.New("this machine has no default route to take its address from; say how hosts reach it with --advertise")
		}
		return address.String(), "", nil
	}
	host, port, _ = splitName(text)
	return host, port, nil
}

// splitName takes a DNS name or an address, with or without a port.
func splitName(text string) (host, port string, ok bool) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), ""
	}
	host = strings.ToLower(host)
	address, notIP := netip.ParseAddr(host)
	number, notPort := strconv.ParseUint(cmp.Or(port, "1"), 10, 16)
	return host, port, notPort == nil && number > 0 && !address.IsUnspecified() && address.Zone() == "" && (notIP == nil || len(validation.IsDNS1123Subdomain(host)) == 0)
}

// Close may be called more than once.
func (l *Listeners) Close() {
	for _, listener := range []net.Listener{l.Secure, l.Plain, l.Admin} {
		if listener != nil {
			_ = listener.Close()
		}
	}
	if l.netboot != nil {
		l.netboot.Close()
	}
}
