package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

// Reply is an answer that has been read.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Fetch sends a GET. Headers come as name, value.
func Fetch(ctx context.Context, c *http.Client, url string, headers ...string) (Reply, error) {
	return Send(ctx, c, http.MethodGet, url, nil, headers...)
}

// Send is Fetch for any method.
func Send(ctx context.Context, c *http.Client, method, url string, body io.Reader, headers ...string) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return Reply{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.Do(request)
	if err != nil {
		return Reply{}, err
	}
	data, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, data}, errors.Join(err, response.Body.Close())
}

// Objects parses YAML documents, and puts those that need one into a namespace.
func Objects(namespace, manifests string) (objects []*unstructured.Unstructured, err error) {
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if object.Object != nil {
			if object.GetNamespace() == "" {
				object.SetNamespace(namespace)
			}
			objects = append(objects, object)
		}
	}
}

// Add creates the objects of a manifest.
func (h *Hub) Add(ctx context.Context, namespace, manifests string) error {
	objects, err := Objects(namespace, manifests)
	for _, object := range objects {
		if err == nil {
			err = h.Create(ctx, object, client.FieldValidation("Strict"))
		}
	}
	return err
}

// Edit merges YAML into an object.
func (h *Hub) Edit(ctx context.Context, object client.Object, change string) error {
	patch, err := yaml.YAMLToJSON([]byte(change))
	if err != nil {
		return err
	}
	return h.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

// Await reads an object until it meets a condition. An error shows its last state.
func Await[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Reader, key client.ObjectKey, met func(P) bool) (P, error) {
	var last P
	for pause := 5 * time.Millisecond; ; pause = min(pause*5/4, 500*time.Millisecond) {
		object := P(new(T))
		err := c.Get(ctx, key, object)
		if err == nil {
			if last = object; met(object) {
				return object, nil
			}
		}
		select {
		case <-ctx.Done():
			return last, fmt.Errorf("gave up on %T %s (%w):\n%s", object, key, errors.Join(ctx.Err(), err), describe(last))
		case <-time.After(pause):
		}
	}
}

func describe(object client.Object) []byte {
	if agent, ok := object.(*v1beta1.Agent); ok && agent != nil {
		agent = agent.DeepCopy()
		agent.ManagedFields, agent.Status.Inventory, agent.Status.ValidationsInfo = nil, v1beta1.HostInventory{}, nil
		delete(agent.Annotations, "rackwake.dev/inventory")
		object = agent
	}
	text, _ := yaml.Marshal(object) // API objects always marshal.
	return text
}

// Condition returns "Status/Reason: message", or "" if there is none of that type.
func Condition(conditions []v1beta1.Condition, kind string) string {
	if c := v1beta1.FindCondition(conditions, kind); c != nil {
		return fmt.Sprintf("%s/%s: %s", c.Status, c.Reason, c.Message)
	}
	return ""
}

// ClusterManifests imports a running cluster under a name, with a profile of the same name.
func ClusterManifests(name string, kubeconfig []byte) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %[1]s-admin-kubeconfig}
stringData: {kubeconfig: %[2]q}
---
apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata: {name: %[1]s, annotations: {rackwake.dev/install-profile: %[1]s}}
spec:
  clusterName: %[1]s
  baseDomain: example.test
  installed: true
  platform: {agentBareMetal: {agentSelector: {}}}
  clusterInstallRef: {group: extensions.hive.openshift.io, version: v1beta1, kind: AgentClusterInstall, name: %[1]s}
---
apiVersion: extensions.hive.openshift.io/v1beta1
kind: AgentClusterInstall
metadata: {name: %[1]s}
spec: {clusterDeploymentRef: {name: %[1]s}, provisionRequirements: {controlPlaneAgents: 3}, networking: {}}
`, name, kubeconfig)
}

// ProfileManifest returns an InstallProfile. More is further fields of its spec.
func ProfileManifest(name, url, digest, firstBoot, join, more string) string {
	return fmt.Sprintf(`
apiVersion: rackwake.dev/v1alpha1
kind: InstallProfile
metadata: {name: %s}
spec: {image: {url: %q, sha256: %q}, firstBoot: %s, join: %s, %s}
`, name, url, digest, firstBoot, join, more)
}

// InfraEnvManifest returns an InfraEnv with these fields in its spec.
func InfraEnvManifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: agent-install.openshift.io/v1beta1\nkind: InfraEnv\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}
