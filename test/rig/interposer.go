package rig

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"time"

	"k8s.io/client-go/rest"
)

// Fault is what becomes of one write.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	// FailBefore refuses a write, and FailAfter carries it out and reports that it failed.
	FailBefore
	FailAfter
)

// Interposer stands between a client and a real API server.
type Interposer struct {
	// Write chooses the fate of each request that is not a GET.
	Write func(*http.Request) Fault
	// Lag holds back every watch event, which makes the client's cache stale.
	Lag time.Duration
}

// Start serves on loopback until the context ends, and returns a kubeconfig for it.
func (p Interposer) Start(ctx context.Context, server *rest.Config) ([]byte, error) {
	transport, err := rest.TransportFor(server)
	if err != nil {
		return nil, err
	}
	target, err := url.Parse(server.Host)
	if err != nil {
		return nil, err
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(r *http.Response) error {
			if p.Lag > 0 && r.Request.URL.Query().Get("watch") == "true" {
				r.Body = lagging(r.Body, p.Lag)
			}
			return nil
		},
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault := NoFault
		if r.Method != http.MethodGet {
			fault = p.Write(r)
		}
		switch fault {
		case NoFault:
			proxy.ServeHTTP(w, r)
			return
		case FailAfter:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
		}
		http.Error(w, "an injected fault", http.StatusInternalServerError)
	}))
	context.AfterFunc(ctx, func() { _ = front.Config.Close() })
	return fmt.Appendf(nil, "{kind: Config, apiVersion: v1, current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", front.URL), nil
}

func lagging(source io.ReadCloser, lag time.Duration) io.ReadCloser {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, 1<<14)
	late, sink := io.Pipe()
	go func() {
		defer close(chunks)
		for buffer := make([]byte, 32<<10); ; {
			n, err := source.Read(buffer)
			if chunks <- (chunk{append([]byte(nil), buffer[:n]...), time.Now().Add(lag)}); err != nil {
				return
			}
		}
	}()
	go func() {
		for next := range chunks {
			time.Sleep(time.Until(next.due))
			if _, err := sink.Write(next.data); err != nil {
				_ = source.Close()
			}
		}
		_, _ = sink.Close(), source.Close()
	}()
	return late
}
