package gitrepo

import (
	"context"
	"errors"
	"net"
	"net/url"

	"golang.org/x/net/proxy"
)

// dialerScheme names our dialer as a proxy, which is the one way to give go-git a dialer.
const dialerScheme = "rackwake-dialer"

func init() {
	proxy.RegisterDialerType(dialerScheme, func(*url.URL, proxy.Dialer) (proxy.Dialer, error) { return &handshakeDialer{}, nil })
}

// handshakeDialer extends go-git's timeout to the SSH handshake. A silent server would else keep a socket from every poll.
type handshakeDialer struct{ net.Dialer }

func (*handshakeDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := proxy.Dial(ctx, network, address)
	if err == nil {
		// go-git cancels the context once the handshake is over.
		context.AfterFunc(ctx, func() {
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				_ = conn.Close()
			}
		})
	}
	return conn, err
}
