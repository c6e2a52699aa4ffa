package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/wire"
)

// bootConfig reads what the InfraEnv's image would tell a host.
func (s *simulation) bootConfig(ctx context.Context) (config wire.BootConfig, err error) {
	c, namespace, err := s.client()
	if err != nil {
		return config, err
	}
	key := client.ObjectKey{Namespace: namespace, Name: s.infraEnv}
	if strings.Contains(s.infraEnv, "/") {
		key = kube.ParseKey(s.infraEnv)
	}
	env := &v1beta1.InfraEnv{}
	var created *v1beta1.Condition
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		err := c.Get(ctx, key, env)
		created = v1beta1.FindCondition(env.Status.Conditions, v1beta1.ConditionImageCreated)
		return created != nil, err
	})
	switch {
	case apierrors.IsNotFound(err):
		return config, fmt.Errorf("the InfraEnv %s does not exist; create it, or correct --infraenv", key)
	case err != nil:
		return config, fmt.Errorf("cannot get the image of the InfraEnv %s; check that the hub runs: %w", key, err)
	case env.Status.ISODownloadURL == "":
		return config, fmt.Errorf("the InfraEnv %s has no image: %s", key, created.Message)
	}
	image, err := overlay.Current(ctx, c, env)
	if err != nil {
		return config, err
	}
	config, err = discovery.BootConfigOf(image)
	// The proxy and the time servers are the real site's.
	config.Proxy, config.NTPSources = wire.Proxy{}, nil
	return config, err
}

// logTail is a simulated host's log. It stays small and in memory, since there may be thousands.
type logTail struct {
	mu   sync.Mutex
	text []byte
}

func (l *logTail) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text[max(len(l.text)-8<<10, 0):], line...)
	return len(line), nil
}

func (l *logTail) bytes() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.text)
}

// callHome plays the first boot of a system that joins nothing.
func callHome(ctx context.Context, config wire.BootConfig, machine *sim.Machine) error {
	files, err := machine.BootFiles()
	if err != nil {
		return err
	}
	url, token, calls := firstboot.CallHomeIn(files["user-data"])
	if !calls {
		return nil
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(config.HubCA))
	hub := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
		if err != nil {
			return false, err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := hub.Do(request)
		if err != nil {
			return false, nil //nolint:nilerr // The hub may come back.
		}
		return response.StatusCode < 300 || response.StatusCode == http.StatusConflict, response.Body.Close()
	})
}
