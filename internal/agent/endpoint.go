package agent

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	endpointTimeout  = 30 * time.Second
	maxIgnitionBytes = 64 << 20
	ignitionType     = "application/vnd.coreos.ignition+json; version=3.2.0"
)

// endpointTest is a test that the hub asked for during one registration.
type endpointTest struct {
	id           string
	registration int
}

// testEndpoints runs the test that the hub last asked for, until ctx ends.
func (b *boot) testEndpoints(ctx context.Context) {
	var retry <-chan time.Time
	var delays backoff.Backoff
	var sent wire.EndpointResult
	for {
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-b.testAsked:
			delays, sent = backoff.Backoff{First: b.timing.firstEndpointRetry, Max: b.timing.maxEndpointRetry}, wire.EndpointResult{}
		}
		var id string
		b.update(func() { id = b.endpointTest.id })
		if retry = nil; id != "" && !b.testEndpoint(ctx, id, &sent) {
			retry = time.After(delays.Next())
		}
	}
}

// testEndpoint tries once, and reports whether the hub now knows of a success.
func (b *boot) testEndpoint(ctx context.Context, id string, sent *wire.EndpointResult) bool {
	host := b.registered().host
	endpoint, err := b.hub.Endpoint(ctx, host)
	if err != nil {
		return false
	}
	client := b.hub.DownloadClient(endpoint.CA)
	defer client.CloseIdleConnections()
	result := wire.EndpointResult{Test: id}
	if err := fetchIgnition(ctx, client, endpoint); err != nil {
		result.Error = shortened(err)
	}
	if result != *sent && ctx.Err() == nil && b.hub.ReportEndpoint(ctx, host, result) == nil {
		b.Logger.Info("tested the Ignition endpoint", "error", result.Error)
		*sent = result
	}
	return *sent == wire.EndpointResult{Test: id}
}

// fetchIgnition does what the first boot will. Its errors quote nothing of the
// answer, which holds a cluster's secrets.
func fetchIgnition(ctx context.Context, client *http.Client, endpoint wire.Endpoint) error {
	ctx, cancel := context.WithTimeout(ctx, endpointTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.URL, nil)
	if err != nil {
		return errors.New("the Ignition endpoint's URL is not valid")
	}
	place := (&url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: request.URL.Path}).String()
	request.Header.Set("Accept", ignitionType)
	for name, value := range endpoint.Headers {
		request.Header.Set(name, value)
	}
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		// Ignition sends its headers only to the address that it was given.
		if next.Header = (http.Header{"Accept": {ignitionType}}); len(earlier) >= 10 {
			return errors.New("it redirects too often")
		}
		return nil
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", place, steadyCause(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d %s", place, response.StatusCode, http.StatusText(response.StatusCode))
	}
	var config struct{ Ignition struct{ Version string } }
	if json.NewDecoder(io.LimitReader(response.Body, maxIgnitionBytes)).Decode(&config) != nil || !strings.HasPrefix(config.Ignition.Version, "3.") {
		return fmt.Errorf("%s did not answer with a whole Ignition 3 config", place)
	}
	return nil
}

// steadyCause drops the local port from an error, since every change of the
// text costs the hub a write.
func steadyCause(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("the name %s cannot be resolved", lookup.Name)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return errors.New("its certificate has expired or is not yet valid")
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}
