package kube

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

func TestTheWatchOfAgentsPassesOnBookmarksAndItsExpiry(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type":"BOOKMARK","object":{"apiVersion":"agent-install.openshift.io/v1beta1","kind":"Agent","metadata":{"resourceVersion":"7"}}}
{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","reason":"Expired","code":410}}`)
	}))
	defer server.Close()
	source, err := agentSource(&rest.Config{Host: server.URL}, NewScheme())
	if err != nil {
		t.Fatal(err)
	}
	events, err := source.WatchWithContext(t.Context(), metav1.ListOptions{})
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
