// Package web serves the page and its API. Every read and action is authorised
// by the Kubernetes API server, as the user whose token it is.
package web

import (
	"context"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/timeline"
)

//go:embed static
var static embed.FS

const (
	maxBodyBytes = 64 << 10
	callTimeout  = 30 * time.Second
	policy       = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// Server holds what the handlers use.
type Server struct {
	// Config reaches the API server. Its credentials are used only for OwnerToken.
	Config *rest.Config
	Own    client.Client
	// OwnerToken, if set, acts with the hub's own rights. It is for "rackwake up", which has one administrator.
	OwnerToken string
	// Hosts lists the names, besides addresses and localhost, under which the page may be asked for.
	Hosts     []string
	Agents    *kube.Index[*v1beta1.Agent]
	Machines  *kube.Index[*metal3.BareMetalHost]
	InfraEnvs *kube.Index[*v1beta1.InfraEnv]
	Timelines *timeline.Store

	rights rights
	table  table
}

// user is one request's caller.
type user struct {
	client.Client
	token string
}

// Handler returns the page and the API.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	files, _ := fs.Sub(static, "static") // The folder is embedded.
	mux.Handle("GET /", http.FileServerFS(files))
	const host = "/api/hosts/{namespace}/{name}"
	mux.Handle("GET /api/hosts", api(s, s.hosts))
	mux.Handle("GET "+host, api(s, s.host))
	mux.Handle("GET "+host+"/log", api(s, s.log))
	mux.Handle("POST "+host, api(s, s.change))
	mux.Handle("GET /api/images", api(s, s.images))
	mux.Handle("POST /api/images", api(s, s.createImage))
	mux.Handle("GET /api/platform", api(s, s.platform))
	guarded := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.knowsHost(r.Host) {
			http.Error(w, "the page is not served under this name; add it with --admin-hosts", http.StatusMisdirectedRequest)
			return
		}
		for name, value := range map[string]string{"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store"} {
			w.Header().Set(name, value)
		}
		guarded.ServeHTTP(w, r)
	})
}

// knowsHost keeps a foreign site from reaching the page by pointing a name of its own at this address.
func (s *Server) knowsHost(header string) bool {
	name, _, err := net.SplitHostPort(header)
	if err != nil {
		name = strings.Trim(header, "[]")
	}
	_, notAddress := netip.ParseAddr(name)
	return notAddress == nil || slices.ContainsFunc(append([]string{"localhost"}, s.Hosts...), func(known string) bool { return strings.EqualFold(known, name) })
}

// userOf takes the token from a header. There is no cookie for another site to ride on.
func (s *Server) userOf(r *http.Request) (user, error) {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case token == "" || strings.Contains(token, " "): // The API server would take a blank first word for an anonymous user.
		return user{}, apierrors.NewUnauthorized("sign in with a token")
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.OwnerToken)) == 1:
		return user{s.Own, token}, nil
	}
	config := rest.AnonymousClientConfig(s.Config)
	config.BearerToken = token
	c, err := client.New(config, client.Options{Scheme: s.Own.Scheme(), Mapper: s.Own.RESTMapper()})
	if err != nil {
		return user{}, err
	}
	// Even a page with nothing on it is shown only to someone whom the API server knows.
	u := user{c, token}
	_, err = s.rights.may(r.Context(), u, "", &v1beta1.AgentList{})
	return u, err
}

func api[T any](s *Server, serve func(context.Context, user, *http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
		defer cancel()
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		var answer T
		u, err := s.userOf(r)
		if err == nil {
			answer, err = serve(ctx, u, r)
		}
		w.Header().Set("Content-Type", "application/json")
		if err == nil {
			_ = json.NewEncoder(w).Encode(answer) // A reader who has gone needs no answer.
			return
		}
		status := http.StatusBadRequest
		if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
			status = int(refusal.Status().Code)
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]string{"message": err.Error()})
	}
}
