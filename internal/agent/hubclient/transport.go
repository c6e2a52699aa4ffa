package hubclient

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/rackwake/rackwake/internal/wire"
)

const (
	dialTimeout      = 10 * time.Second
	handshakeTimeout = 30 * time.Second
	idleTimeout      = 20 * time.Second
	// A busy hub says to come back within two minutes, and keeps the connection for that.
	hubIdleTimeout = 150 * time.Second
)

// DownloadClient returns a client for servers other than the hub. It judges
// certificates by the hub's time.
func (c *Client) DownloadClient(authorities ...string) *http.Client {
	return OutsideClient(c.config.Proxy, c.Now, authorities...)
}

// OutsideClient trusts the system's CAs, the site's, and any more that are given as PEM.
func OutsideClient(p wire.Proxy, now func() time.Time, authorities ...string) *http.Client {
	proxy := proxyFunc(p)
	return &http.Client{Transport: &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     publicTLS(now, authorities...),
		TLSHandshakeTimeout: handshakeTimeout,
		IdleConnTimeout:     idleTimeout,
		MaxIdleConnsPerHost: 8,
	}}
}

func proxyFunc(p wire.Proxy) func(*url.URL) (*url.URL, error) {
	return (&httpproxy.Config{HTTPProxy: p.HTTP, HTTPSProxy: p.HTTPS, NoProxy: p.NoProxy}).ProxyFunc()
}

func publicTLS(now func() time.Time, authorities ...string) *tls.Config {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if bundle, err := os.ReadFile(wire.TrustBundlePath); err == nil {
		roots.AppendCertsFromPEM(bundle)
	}
	for _, bundle := range authorities {
		roots.AppendCertsFromPEM([]byte(bundle))
	}
	return &tls.Config{RootCAs: roots, Time: now, MinVersion: tls.VersionTLS12}
}

func (c *Client) hubTransport(hub *url.URL) (*http.Transport, error) {
	pins, err := parsePins(c.config.HubCA)
	if err != nil {
		return nil, err
	}
	proxy, err := proxyFunc(c.config.Proxy)(hub)
	if err != nil {
		return nil, errors.New("the proxy in the agent's configuration is not a valid URL")
	}
	dialer := &net.Dialer{Timeout: dialTimeout}
	transport := &http.Transport{
		Proxy:       http.ProxyURL(proxy),
		DialContext: dialer.DialContext,
		TLSClientConfig: &tls.Config{
			MinVersion: tls.VersionTLS12,
			// The built-in check would consult the local clock. verifyPinned replaces it.
			InsecureSkipVerify: true,
			VerifyConnection: func(state tls.ConnectionState) error {
				return verifyPinned(state.PeerCertificates, pins, hub.Hostname())
			},
		},
		TLSHandshakeTimeout: handshakeTimeout,
		IdleConnTimeout:     hubIdleTimeout,
		DisableCompression:  true,
	}
	if proxy != nil && proxy.Scheme == "https" {
		// This dials only the proxy, which the hub's CA does not vouch for.
		transport.DialTLSContext = (&tls.Dialer{NetDialer: dialer, Config: c.proxyTLS(proxy.Hostname())}).DialContext
	}
	return transport, nil
}

// proxyTLS ignores the date until the hub has told it, which the hub can do only through the proxy.
func (c *Client) proxyTLS(name string) *tls.Config {
	config := publicTLS(c.Now)
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		chain := state.PeerCertificates
		options := x509.VerifyOptions{DNSName: name, Roots: config.RootCAs, Intermediates: x509.NewCertPool(), CurrentTime: c.Now()}
		for _, cert := range chain[1:] {
			options.Intermediates.AddCert(cert)
		}
		_, err := chain[0].Verify(options)
		if err != nil && c.clock.Load() == nil {
			options.CurrentTime = slices.MaxFunc(chain, func(a, b *x509.Certificate) int { return a.NotBefore.Compare(b.NotBefore) }).NotBefore
			_, err = chain[0].Verify(options)
		}
		return err
	}
	return config
}

func parsePins(bundle string) ([]*x509.Certificate, error) {
	var pins []*x509.Certificate
	for block, rest := pem.Decode([]byte(bundle)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("hubCA in the agent's configuration holds a damaged certificate: %w", err)
		}
		pins = append(pins, cert)
	}
	if len(pins) == 0 {
		return nil, errors.New("hubCA in the agent's configuration holds no PEM certificate")
	}
	return pins, nil
}

// verifyPinned accepts a chain that leads to a pin, carries the hub's name and
// was valid at some moment. If there is such a moment, then the latest start of
// the chain's certificates is one, so only starts need trying.
func verifyPinned(presented, pins []*x509.Certificate, name string) error {
	if len(presented) == 0 {
		return errors.New("it presented no certificate")
	}
	leaf := presented[0]
	options := x509.VerifyOptions{DNSName: name, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	for _, cert := range pins {
		options.Roots.AddCert(cert)
	}
	for _, cert := range presented[1:] {
		options.Intermediates.AddCert(cert)
	}
	var first error
	for _, cert := range slices.Concat(presented, pins) {
		if cert.NotBefore.Before(leaf.NotBefore) {
			continue
		}
		options.CurrentTime = cert.NotBefore
		_, err := leaf.Verify(options)
		if err == nil {
			return nil
		}
		if first == nil {
			first = err
		}
	}
	return fmt.Errorf("its certificate is not one that this image trusts (%w); boot a current image of the InfraEnv", first)
}
