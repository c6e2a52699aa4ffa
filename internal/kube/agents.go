package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/runtime/serializer/json"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	exactjson "sigs.k8s.io/json"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

// AgentAPI has cheaper calls for Agents, which are nearly all that a hub reads and writes.
type AgentAPI struct{ rest *rest.RESTClient }

// NewAgentAPI makes no request.
func NewAgentAPI(server *rest.Config, scheme *runtime.Scheme) (*AgentAPI, error) {
	server = rest.CopyConfig(server)
	server.APIPath, server.GroupVersion, server.ContentType = "/apis", new(v1beta1.GroupVersion), runtime.ContentTypeJSON
	server.NegotiatedSerializer = runtime.NewSimpleNegotiatedSerializer(runtime.SerializerInfo{
		MediaType: runtime.ContentTypeJSON, Serializer: kubejson.NewSerializerWithOptions(kindFinder(leadingKind), scheme, scheme, kubejson.SerializerOptions{}),
	})
	client, err := rest.RESTClientFor(server)
	return &AgentAPI{client}, err
}

// Create does not decode the stored Agent, which the cache will bring.
func (a *AgentAPI) Create(ctx context.Context, agent *v1beta1.Agent) error {
	typed := *agent
	typed.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Agent"))
	body, err := json.Marshal(&typed)
	if err != nil {
		return err
	}
	return a.rest.Post().Namespace(agent.Namespace).Resource("agents").SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx).Error()
}

func (a *AgentAPI) newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if _, ok := kind.(*v1beta1.Agent); ok {
		stock := toolscache.NewListWatchFromClient(a.rest, "agents", metav1.NamespaceAll, fields.Everything())
		source = &toolscache.ListWatch{ListWithContextFunc: stock.ListWithContext, WatchFuncWithContext: a.watch}
	}
	return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
}

// watch scans each event twice, where the stock one does so eight times.
func (a *AgentAPI) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	stream, err := a.rest.Get().Resource("agents").VersionedParams(&options, metav1.ParameterCodec).Stream(ctx)
	if utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err) {
		return watch.NewEmptyWatch(), nil // An error would cost a new list.
	} else if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(agentEvents{stream, exactjson.NewDecoderCaseSensitivePreserveInts(stream)}, reporter), nil
}

type agentEvents struct {
	stream  io.Closer
	decoder exactjson.Decoder
}

func (e agentEvents) Close() { _ = e.stream.Close() }

func (e agentEvents) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type watch.EventType `json:"type"`
		// It is an Agent, or else a Status.
		Object struct {
			v1beta1.Agent
			Code    int32                 `json:"code"`
			Reason  metav1.StatusReason   `json:"reason"`
			Message string                `json:"message"`
			Details *metav1.StatusDetails `json:"details"`
		} `json:"object"`
	}
	object, err := &event.Object, e.decoder.Decode(&event)
	if event.Type == watch.Error {
		// The error is then that its "status" is a word. The other fields are read all the same.
		return watch.Error, &metav1.Status{Status: metav1.StatusFailure, Code: object.Code, Reason: object.Reason, Message: object.Message, Details: object.Details}, nil
	}
	return event.Type, &object.Agent, err
}

type kindFinder func([]byte) (*schema.GroupVersionKind, error)

func (find kindFinder) Interpret(data []byte) (*schema.GroupVersionKind, error) { return find(data) }

// leadingKind stops reading once it knows the kind. The stock finder parses a whole list twice for that.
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
