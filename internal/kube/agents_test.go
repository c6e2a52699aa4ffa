package kube

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	kubejson "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	exactjson "sigs.k8s.io/json"
	"sigs.k8s.io/randfill"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

func TestTheWatchOfAgentsPassesOnBookmarksAndItsExpiry(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type":"BOOKMARK","object":{"apiVersion":"agent-install.openshift.io/v1beta1","kind":"Agent","metadata":{"resourceVersion":"7"}}}
{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","reason":"Expired","code":410}}`)
	}))
	defer server.Close()
	agents, err := NewAgentAPI(&rest.Config{Host: server.URL}, NewScheme())
	if err != nil {
		t.Fatal(err)
	}
	events, err := agents.watch(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer events.Stop()
	bookmark, expiry := <-events.ResultChan(), <-events.ResultChan()
	if agent, ok := bookmark.Object.(*v1beta1.Agent); !ok || bookmark.Type != watch.Bookmark || agent.ResourceVersion != "7" {
		t.Errorf("the bookmark came as %+v", bookmark)
	}
	if expiry.Type != watch.Error || !apierrors.IsResourceExpired(apierrors.FromObject(expiry.Object)) {
		t.Errorf("the expiry came as %+v", expiry)
	}
}

func TestTheWatchOfAgentsReadsWhatTheStockDecoderDoes(t *testing.T) {
	fill := randfill.NewWithSeed(1).NilChance(0.2).NumElements(1, 2).Funcs(func(*metav1.FieldsV1, randfill.Continue) {})
	stock := serializer.NewCodecFactory(NewScheme()).UniversalDeserializer()
	for range 50 {
		var agent v1beta1.Agent
		fill.Fill(&agent)
		agent.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Agent"))
		text, err := json.Marshal(&agent)
		if err != nil {
			t.Fatal(err)
		}
		want, _, err := stock.Decode(text, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		events := agentEvents{decoder: exactjson.NewDecoderCaseSensitivePreserveInts(strings.NewReader(`{"object":` + string(text) + `,"type":"ADDED"}{"type":"ADDED","object":{"spec":7}}`))}
		if kind, got, err := events.Decode(); err != nil || kind != watch.Added || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s was read as %s %+v: %v", text, kind, got, err)
		}
		if _, _, err := events.Decode(); err == nil {
			t.Fatal("a spec that is a number was read")
		}
	}
}

func TestCreatingAnAgentTellsWhyItFailed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusConflict)
		_, _ = io.WriteString(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","message":"it is there","reason":"AlreadyExists","code":409}`)
	}))
	defer server.Close()
	agents, err := NewAgentAPI(&rest.Config{Host: server.URL}, NewScheme())
	if err == nil {
		err = agents.Create(t.Context(), &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: "one"}})
	}
	if !apierrors.IsAlreadyExists(err) || err.Error() != "it is there" {
		t.Errorf("the error is %v", err)
	}
}

func TestLeadingKindAgreesWithTheStockDecoder(t *testing.T) {
	for _, text := range []string{
		`{"apiVersion":"agent-install.openshift.io/v1beta1","kind":"Agent","spec":{}}`,
		`{"kind":"Status","apiVersion":"v1","status":"Failure","details":{"kind":"agents"},"code":410}`,
		`{"apiVersion":"a/v1","items":[{"apiVersion":"b/v2","kind":"Agent"}],"kind":"AgentList"}`,
		`{"metadata":{"kind":"inner"}}`, `{}`, ``, `{"apiVersion":`, `{"kind":7}`, `<html>`,
	} {
		want, wantErr := kubejson.DefaultMetaFactory.Interpret([]byte(text))
		got, err := leadingKind([]byte(text))
		if (err == nil) != (wantErr == nil) || err == nil && *got != *want {
			t.Errorf("%s: got %v and %v, want %v and %v", text, got, err, want, wantErr)
		}
	}
}
