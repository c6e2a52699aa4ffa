package hyperconverged_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/version"
)

// quietSpell is longer than the controller's longest delay between an event and its pass.
const quietSpell = 1500 * time.Millisecond

// hub is the controller, with a record of what it asks of its own API server.
type hub struct {
	*cluster
	metrics *prometheus.Registry
	stop    func()
	// strict has the API server refuse any operand with an unknown field.
	strict bool

	mu       sync.Mutex
	requests []string
	// unanswered counts requests that still wait for their headers.
	unanswered atomic.Int32
}

func newHub(c *cluster) *hub {
	c.t.Helper()
	must.Succeed(c.t, kube.InstallCRDs(c.t.Context(), c.client, slog.New(slog.DiscardHandler)))
	c.create("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}")
	return &hub{cluster: c, strict: true}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (h *hub) record(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		query, method := request.URL.Query(), request.Method
		if h.strict && query.Has("fieldValidation") {
			request = request.Clone(request.Context())
			query.Set("fieldValidation", "Strict")
			request.URL.RawQuery = query.Encode()
		}
		if query.Has("dryRun") {
			method = "DRY-RUN"
		}
		h.mu.Lock()
		h.requests = append(h.requests, method+" "+request.URL.Path)
		h.mu.Unlock()
		h.unanswered.Add(1)
		defer h.unanswered.Add(-1)
		return next.RoundTrip(request)
	})
}

// start runs the controller with these variables. VERSION stands for the hub's release.
func (h *hub) start(variables map[string]string) *hub {
	h.t.Helper()
	settings, err := operand.ReadSettings(cmp.Or(variables["VERSION"], version.Version), func(name string) string { return variables[name] })
	must.Succeed(h.t, err)
	server := rest.CopyConfig(h.config)
	server.Wrap(h.record)
	scheme := kube.NewScheme()
	agents, err := kube.NewAgentAPI(server, scheme)
	must.Succeed(h.t, err)
	mgr, err := ctrl.NewManager(server, ctrl.Options{
		Scheme: scheme, Cache: kube.CacheOptions(agents),
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	must.Succeed(h.t, err)
	ctx, cancel := context.WithCancel(h.t.Context())
	h.metrics = prometheus.NewRegistry()
	pool := spoke.NewPool(ctx, kube.NewInputs(mgr.GetClient(), mgr.GetAPIReader()))
	must.Succeed(h.t, hyperconverged.Setup(mgr, hyperconverged.Options{Settings: settings, Clusters: pool, Metrics: h.metrics}))
	ended := make(chan error)
	go func() { ended <- mgr.Start(ctx) }()
	h.stop = sync.OnceFunc(func() { cancel(); must.Succeed(h.t, <-ended) })
	h.t.Cleanup(h.stop)
	return h
}

// awaitQuiet waits until the controller makes no request of any kind, and returns those since the last call.
func (h *hub) awaitQuiet() (requests []string) {
	h.t.Helper()
	eventually(h.t, func() error {
		take := func() []string {
			h.mu.Lock()
			defer h.mu.Unlock()
			taken := h.requests
			requests, h.requests = append(requests, taken...), nil
			return taken
		}
		take()
		waiting := h.unanswered.Load() > 0
		time.Sleep(quietSpell)
		if busy := take(); len(busy) > 0 || waiting {
			return fmt.Errorf("the controller is still at work: %q", busy)
		}
		return nil
	})
	return requests
}

func writesIn(requests []string) []string {
	return slices.DeleteFunc(requests, func(r string) bool { return strings.HasPrefix(r, "GET ") || strings.HasPrefix(r, "DRY-RUN ") })
}

func manifest(name, annotations, spec string) string {
	return fmt.Sprintf("apiVersion: hco.kubevirt.io/v1\nkind: HyperConverged\nmetadata: {namespace: %s, name: %s, annotations: {%s}}\nspec: {%s}\n", namespace, name, annotations, spec)
}

// settle creates the object "hco", and waits until it is available.
func (h *hub) settle(annotations, spec string) *hub {
	h.t.Helper()
	h.create(manifest("hco", annotations, spec))
	h.reportHealthy(current...)
	h.await("hco", "Available", "True")
	return h
}

func (h *hub) edit(name, patch string) {
	h.t.Helper()
	must.Succeed(h.t, mergePatch(h.t.Context(), h.dynamic.Resource(hcov1.GroupVersion.WithResource("hyperconvergeds")).Namespace(namespace), name, patch))
}

func (h *hub) object(name string) *hcov1.HyperConverged {
	h.t.Helper()
	object := &hcov1.HyperConverged{}
	must.Succeed(h.t, h.client.Get(h.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object))
	return object
}

// await waits until a condition's "Status/Reason: message" begins with the first text and holds the others.
func (h *hub) await(name, conditionType, begins string, holds ...string) (object *hcov1.HyperConverged) {
	h.t.Helper()
	eventually(h.t, func() error {
		object = h.object(name)
		got := "absent"
		if c := meta.FindStatusCondition(object.Status.Conditions, conditionType); c != nil && c.ObservedGeneration == object.Generation {
			got = fmt.Sprintf("%s/%s: %s", c.Status, c.Reason, c.Message)
		}
		if !strings.HasPrefix(got, begins) || slices.ContainsFunc(holds, func(text string) bool { return !strings.Contains(got, text) }) {
			return fmt.Errorf("%s is %s\nwant %s with %q\nin %+v", conditionType, got, begins, holds, object.Status.Conditions)
		}
		return nil
	})
	return object
}

func (h *hub) awaitEvent(typeAndReason, text string) {
	h.t.Helper()
	eventually(h.t, func() error {
		var list corev1.EventList
		must.Succeed(h.t, h.client.List(h.t.Context(), &list, client.InNamespace(namespace)))
		var seen []string
		for _, event := range list.Items {
			if event.Type+" "+event.Reason == typeAndReason && strings.Contains(event.Message, text) {
				return nil
			}
			seen = append(seen, event.Reason+": "+event.Message)
		}
		return fmt.Errorf("no %s event says %q among %q", typeAndReason, text, seen)
	})
}

func (h *hub) remove(name string) {
	h.t.Helper()
	must.Succeed(h.t, h.client.Delete(h.t.Context(), h.object(name)))
}

func (h *hub) awaitGone(name string) {
	h.t.Helper()
	eventually(h.t, func() error {
		object := &hcov1.HyperConverged{}
		if err := h.client.Get(h.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object); !apierrors.IsNotFound(err) {
			must.Succeed(h.t, err)
			return fmt.Errorf("%s is still there: %+v", name, object.Status.Conditions)
		}
		return nil
	})
}

func (h *hub) awaitUpgradeableMetric(want float64) {
	h.t.Helper()
	eventually(h.t, func() error {
		families, err := h.metrics.Gather()
		must.Succeed(h.t, err)
		for _, family := range families {
			if family.GetName() == "rackwake_hyperconverged_upgradeable" && family.GetMetric()[0].GetGauge().GetValue() == want {
				return nil
			}
		}
		return fmt.Errorf("the metric is not %v in %v", want, families)
	})
}

// awaitUnhealthyInMetric waits until the operands whose gauge is 0 are these.
func (h *hub) awaitUnhealthyInMetric(want ...string) {
	h.t.Helper()
	eventually(h.t, func() error {
		families, err := h.metrics.Gather()
		must.Succeed(h.t, err)
		var got []string
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				for _, label := range metric.GetLabel() {
					if label.GetName() == "operand" && metric.GetGauge().GetValue() == 0 {
						got = append(got, label.GetValue())
					}
				}
			}
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the metric has %q as unhealthy, not %q", got, want)
		}
		return nil
	})
}

func related(object *hcov1.HyperConverged) string {
	var kinds []string
	for _, reference := range object.Status.RelatedObjects {
		kinds = append(kinds, reference.Kind)
	}
	return strings.Join(kinds, " ")
}
