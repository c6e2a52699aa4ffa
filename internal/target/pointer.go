package target

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

func endpointCA(install *hiveext.AgentClusterInstall) (client.ObjectKey, bool) {
	endpoint := install.Spec.IgnitionEndpoint
	if endpoint == nil || endpoint.CACertificateReference == nil {
		return client.ObjectKey{}, false
	}
	ref := endpoint.CACertificateReference
	return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, install.Namespace), Name: ref.Name}, true
}

// pointer says where an OpenShift node gets its real configuration.
func (r *Resolver) pointer(ctx context.Context, agent *v1beta1.Agent, cluster Cluster) (*firstboot.Pointer, error) {
	pointer := &firstboot.Pointer{Headers: agent.Spec.IgnitionEndpointHTTPHeaders}
	if key, ok := endpointCA(cluster.Install); ok {
		secret, err := r.Inputs.Secret(ctx, key)
		if err != nil {
			return nil, fmt.Errorf("the Ignition endpoint has no CA: %w", err)
		}
		text := secret.Data["tls.crt"]
		// The assisted installer's own sample encodes the PEM once more.
		if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(string(text))); err == nil {
			text = decoded
		}
		if pointer.CA, err = discovery.Bundle(string(text)); err != nil || pointer.CA == "" {
			return nil, kube.Invalid("the key tls.crt of the Secret %s does not hold the Ignition endpoint's CA as PEM; correct it", key)
		}
	}
	if override, err := ignition.Parse(agent.Spec.IgnitionConfigOverrides); err == nil {
		pointer.CA += override.InlineAuthorities()
	}
	pool := agent.Spec.MachineConfigPool
	if pool == "" {
		if pool = agent.Spec.Role; pool == "" || pool == "auto-assign" {
			pool = "worker"
		}
	}
	domain := cluster.Deployment.Spec.ClusterName + "." + cluster.Deployment.Spec.BaseDomain
	root := "http://api." + domain + ":22624/config"
	if endpoint := cluster.Install.Spec.IgnitionEndpoint; endpoint != nil && endpoint.URL != "" {
		root = strings.TrimSpace(endpoint.URL)
	} else if pointer.CA != "" {
		root = "https://api-int." + domain + ":22623/config"
	}
	parsed, err := url.Parse(root)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, kube.Invalid("the Ignition endpoint %q is not an HTTP or HTTPS URL; correct spec.ignitionEndpoint.url of the AgentClusterInstall %s", usertext.Printable(root, 300), cluster.Install.Name)
	}
	pointer.URL = parsed.JoinPath(url.PathEscape(pool)).String()
	return pointer, nil
}

// offerEndpoint lets a host try its endpoint. Credentials go only to an approved host.
func (r *Resolver) offerEndpoint(ctx context.Context, agent *v1beta1.Agent, out *Resolved) error {
	pointer := out.FirstBoot.Pointer
	if pointer == nil {
		return nil
	}
	secret, err := r.IgnitionToken(ctx, agent, out.Cluster)
	if err != nil {
		out.FirstBoot = nil
		return err
	}
	endpoint := &wire.Endpoint{URL: pointer.URL, CA: pointer.CA, Headers: pointer.RequestHeaders(secret)}
	if len(endpoint.Headers) > 0 && !agent.Spec.Approved {
		return nil
	}
	text, err := json.Marshal(endpoint)
	out.Endpoint, out.EndpointTest = endpoint, token.HandleOf(text).String()
	return err
}

// IgnitionToken reads the endpoint's token, or "" if the Agent names none. It is rotated, so never keep it.
func (r *Resolver) IgnitionToken(ctx context.Context, agent *v1beta1.Agent, cluster Cluster) (string, error) {
	ref := agent.Spec.IgnitionEndpointTokenReference
	if ref == nil || ref.Name == "" {
		return "", nil
	}
	key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, agent.Namespace), Name: ref.Name}
	// Otherwise whoever may edit an Agent could have any namespace's token sent to a host.
	if key.Namespace != agent.Namespace && key.Namespace != cluster.Deployment.Namespace {
		return "", kube.Invalid("spec.ignitionEndpointTokenReference names the namespace %s; keep the Secret beside the Agent or its ClusterDeployment", key.Namespace)
	}
	secret, err := r.Inputs.Secret(ctx, key)
	if err != nil {
		return "", fmt.Errorf("the Ignition endpoint has no token: %w", err)
	}
	value := strings.TrimSpace(string(usertext.Clean(secret.Data["ignition-token"])))
	if value == "" || !httpguts.ValidHeaderFieldValue(value) {
		return "", kube.Invalid("the Secret %s needs a key named ignition-token with one line of text; correct it", key)
	}
	return value, nil
}
