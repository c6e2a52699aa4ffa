// Package records serves timelines and logs behind signed URLs.
package records

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/timeline"
	"github.com/rackwake/rackwake/internal/token"
)

// Server holds what the handlers read.
type Server struct {
	Store     *timeline.Store
	Links     *timeline.Links
	Agents    *kube.Index[*v1beta1.Agent]
	InfraEnvs *kube.Index[*v1beta1.InfraEnv]
	Log       *slog.Logger
}

// Mount adds the routes.
func (s *Server) Mount(mux *http.ServeMux) {
	const route = "GET " + timeline.Path + "{kind}/{namespace}/{name}/{token}/"
	mux.HandleFunc(route+timeline.LogFile, s.serve(token.Logs, "text/plain; charset=utf-8", func(subject timeline.Subject, record host.Record) ([]byte, error) {
		return s.Store.Log(subject, record.LogDigest)
	}))
	mux.HandleFunc(route+timeline.EventsFile, s.serve(token.Events, "application/json", func(subject timeline.Subject, _ host.Record) ([]byte, error) {
		entries, err := s.Store.Entries(subject)
		if err != nil {
			return nil, err
		}
		return json.MarshalIndent(entries, "", " ")
	}))
}

func (s *Server) serve(purpose token.Purpose, contentType string, read func(timeline.Subject, host.Record) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		subject := timeline.Subject{Kind: r.PathValue("kind"), ObjectKey: client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}}
		claims, err := s.Links.Keys.Verify(purpose, r.PathValue("token"))
		var record host.Record
		valid := err == nil
		if valid {
			record, valid = s.current(subject, claims)
		}
		if !valid {
			http.Error(w, "there is no such record; take the current URL from the object's status", http.StatusNotFound)
			return
		}
		switch data, err := read(subject, record); {
		case errors.Is(err, fs.ErrNotExist):
			http.Error(w, timeline.NoLogText, http.StatusGone)
		case err != nil:
			s.Log.Warn("cannot read a timeline or a log", "of", subject.ObjectKey, "error", err)
			http.Error(w, "the hub cannot read its store of records; its log says why", http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			_, _ = w.Write(data) // A reader who has gone needs no answer.
		}
	}
}

// current reports whether claims are still their subject's, and returns a host's record.
func (s *Server) current(subject timeline.Subject, claims token.Claims) (host.Record, bool) {
	if env := s.InfraEnvs.Get(subject.ObjectKey); env != nil && subject.Kind == timeline.KindInfraEnv {
		return host.Record{}, claims == timeline.ClaimsOfInfraEnv(env)
	}
	agent := s.Agents.Get(subject.ObjectKey)
	if agent == nil || subject.Kind != timeline.KindAgent {
		return host.Record{}, false
	}
	record, err := hoststore.RecordOf(agent)
	return record, err == nil && claims == timeline.ClaimsOfAgent(agent, record)
}
