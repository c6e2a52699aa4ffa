package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/hub"
	"github.com/rackwake/rackwake/internal/usertext"
)

func hubNamespace() string { return cmp.Or(os.Getenv("RACKWAKE_HUB_NAMESPACE"), hub.DefaultNamespace) }

func (s *scope) hubInfo(ctx context.Context) (map[string]string, error) {
	key, info := client.ObjectKey{Namespace: hubNamespace(), Name: fleet.HubConfigMap}, &corev1.ConfigMap{}
	if err := s.api.Get(ctx, key, info); err != nil {
		return nil, fmt.Errorf("cannot read the hub's address from the ConfigMap %s; check that a hub runs here, and RACKWAKE_HUB_NAMESPACE: %w", key, err)
	}
	return info.Data, nil
}

// fetch gets one of the hub's URLs. Errors never quote it, since it is a secret.
func (s *scope) fetch(ctx context.Context, address string) (*http.Response, error) {
	info, err := s.hubInfo(ctx)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(info[fleet.HubCAKey]))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the object's status has no valid URL")
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig: &tls.Config{RootCAs: roots}, TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: 30 * time.Second,
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach the hub at %s: %w", request.URL.Host, failure.Err)
	} else if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, 500)) // The status says enough without it.
	return nil, errors.Join(fmt.Errorf("the hub answered %d: %s", response.StatusCode, usertext.Printable(string(text), 500)), response.Body.Close())
}

func (s *scope) fetchAll(ctx context.Context, address string) ([]byte, error) {
	response, err := s.fetch(ctx, address)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, 8<<20))
	return data, errors.Join(err, response.Body.Close())
}
