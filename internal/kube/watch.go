package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

type informerMaker = func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer

func newInformers(server *rest.Config, scheme *runtime.Scheme) (informerMaker, error) {
	agents, err := agentSource(server, scheme)
	return func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if _, ok := kind.(*v1beta1.Agent); ok {
			source = agents
		}
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}, err
}

// agentSource gives Agents, which are nearly all that a hub reads, a cheaper
// decoder. The stock one parses each event twice over just to learn its kind.
func agentSource(server *rest.Config, scheme *runtime.Scheme) (*toolscache.ListWatch, error) {
	serializer := func(kind kindFinder) runtime.Serializer {
		return kubejson.NewSerializerWithOptions(kind, scheme, scheme, kubejson.SerializerOptions{})
	}
	server = rest.CopyConfig(server)
	server.APIPath, server.GroupVersion, server.ContentType = "/apis", new(v1beta1.GroupVersion), runtime.ContentTypeJSON
	server.NegotiatedSerializer = runtime.NewSimpleNegotiatedSerializer(runtime.SerializerInfo{
		MediaType: runtime.ContentTypeJSON, Serializer: serializer(leadingKind),
		StreamSerializer: &runtime.StreamSerializerInfo{Serializer: serializer(noKind), Framer: kubejson.Framer},
	})
	agents, err := rest.RESTClientFor(server)
	return toolscache.NewListWatchFromClient(agents, "agents", metav1.NamespaceAll, fields.Everything()), err
}

type kindFinder func([]byte) (*schema.GroupVersionKind, error)

func (find kindFinder) Interpret(data []byte) (*schema.GroupVersionKind, error) { return find(data) }

// noKind is for the envelope of an event, which has none.
func noKind([]byte) (*schema.GroupVersionKind, error) { return &schema.GroupVersionKind{}, nil }

// leadingKind stops reading once it knows the kind.
func leadingKind(data []byte) (*schema.GroupVersionKind, error) {
	var found metav1.TypeMeta
	members := json.NewDecoder(bytes.NewReader(data))
	_, err := members.Token()
	for err == nil && members.More() && (found.APIVersion == "" || found.Kind == "") {
		switch name, unreadable := members.Token(); name {
		case "apiVersion":
			err = members.Decode(&found.APIVersion)
		case "kind":
			err = members.Decode(&found.Kind)
		default:
			err = cmp.Or(unreadable, members.Decode(&json.RawMessage{}))
		}
	}
	return new(found.GroupVersionKind()), err
}
