package operations_test

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// exchange is one request of an agent and its answer, as they were on the wire.
type exchange struct {
	Method, Path, Bearer, ContentType, Request string
	Status                                     int
	Answer                                     string
}

// conversation is all that one host said, from its boot to its written disk.
type conversation struct {
	Host      string
	Exchanges []exchange
}

// recordConversation installs a host whose agent speaks through a proxy.
func (s *site) recordConversation(config wire.BootConfig, number int) conversation {
	t, hubURL := s.t, config.HubURL
	var (
		mu       sync.Mutex
		recorded conversation
	)
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		e := exchange{Method: r.Method, Path: r.URL.Path, Bearer: r.Header.Get("Authorization"), ContentType: r.Header.Get("Content-Type"), Request: string(body)}
		reply, err := rig.Send(r.Context(), s.HTTP, r.Method, hubURL+r.URL.RequestURI(), bytes.NewReader(body), "Authorization", e.Bearer, "Content-Type", e.ContentType)
		if err != nil {
			return
		}
		e.Status, e.Answer = reply.Status, string(reply.Body)
		mu.Lock()
		// Which polls fall between the steps is chance, so only the first with an offer is kept.
		if e.Method != http.MethodGet || len(recorded.Exchanges) == 1 && strings.Contains(e.Answer, `"install"`) {
			recorded.Exchanges = append(recorded.Exchanges, e)
		}
		mu.Unlock()
		w.WriteHeader(reply.Status)
		_, _ = w.Write(reply.Body)
	}))
	certificate, authority := agenttest.Certificate(t, "127.0.0.1")
	proxy.TLS = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{certificate}}
	proxy.StartTLS()
	defer proxy.Close()
	config.HubURL, config.HubCA = proxy.URL, authority
	m := s.newMachine(config, number).boot()
	m.edit(installChange)
	eventually(t, "the host has reported its disk as written", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return strings.Contains(recorded.Exchanges[len(recorded.Exchanges)-1].Request, `"`+string(wire.StageRebooting)+`"`)
	})
	m.stop()
	proxy.Close()
	recorded.Host = m.name
	return recorded
}

var (
	attemptField = regexp.MustCompile(`"attempt":"(\w+)"`)
	clockField   = regexp.MustCompile(`"clock":"[^"]+"`)
)

// replay says the same bytes again, but for the time and the attempt's random ID. The host must end up installed.
func (s *site) replay(c conversation, hubURL string, web *http.Client) {
	t := s.t
	var attempt, grant string
	for _, e := range c.Exchanges {
		body := attemptField.ReplaceAllLiteralString(e.Request, attempt)
		body = clockField.ReplaceAllLiteralString(body, `"clock":"`+time.Now().UTC().Format(time.RFC3339)+`"`)
		var reply rig.Reply
		say := func() {
			reply = must.Get(rig.Send(t.Context(), web, e.Method, hubURL+e.Path, strings.NewReader(body), "Authorization", e.Bearer, "Content-Type", e.ContentType))(t)
		}
		if e.Method == http.MethodGet {
			must.Succeed(t, s.Edit(t.Context(), &v1beta1.Agent{ObjectMeta: named(c.Host)}, installChange))
			eventually(t, "the host has an offer", func() bool { say(); attempt = attemptField.FindString(string(reply.Body)); return attempt != "" })
		} else {
			say()
		}
		if reply.Status != e.Status {
			t.Fatalf("%s %s gives %d, and gave %d: %s", e.Method, e.Path, reply.Status, e.Status, reply.Body)
		}
		if e.Answer != "" {
			holdsAllOf(t, e.Path, decoded(t, string(reply.Body)), decoded(t, e.Answer), "revision", "state", "stateInfo", "attempt", "content")
		}
		if strings.HasSuffix(e.Path, "/claim") {
			grant = string(reply.Body)
		}
	}
	var granted wire.Grant
	must.Succeed(t, json.Unmarshal([]byte(grant), &granted))
	for _, file := range granted.Files {
		if url, token, found := firstboot.CallHomeIn(file.Content); found {
			must.Get(rig.Send(t.Context(), web, http.MethodPost, url, nil, "Authorization", "Bearer "+token))(t)
		}
	}
	await(s, c.Host, func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == v1beta1.StateInstalled })
}

func decoded(t *testing.T, text string) (value any) {
	t.Helper()
	must.Succeed(t, json.Unmarshal([]byte(text), &value))
	return value
}

// holdsAllOf allows new fields, and other values in those that are named.
func holdsAllOf(t *testing.T, path string, got, old any, varying ...string) {
	t.Helper()
	switch old := old.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range old {
			if _, present := fields[name]; !present {
				t.Errorf("%s has lost %s", path, name)
			} else if !slices.Contains(varying, name) {
				holdsAllOf(t, path+"."+name, fields[name], value, varying...)
			}
		}
	case []any:
		items, _ := got.([]any)
		if len(items) < len(old) {
			t.Errorf("%s has %d of %d items", path, len(items), len(old))
			return
		}
		for i, value := range old {
			holdsAllOf(t, path+"[]", items[i], value, varying...)
		}
	default:
		if got != old {
			t.Errorf("%s is %v, and was %v", path, got, old)
		}
	}
}
