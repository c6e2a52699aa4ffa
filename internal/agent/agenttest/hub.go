package agenttest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const imageToken = "image-token"

// Hub is a stand-in that speaks the protocol to one host, and decides nothing by itself.
type Hub struct {
	// Config leads an agent to this hub.
	Config wire.BootConfig

	mu      sync.Mutex
	state   HubState
	changed chan struct{}
}

// HubState is what the hub has heard, and what it answers.
type HubState struct {
	Registrations   []wire.Registration
	Inventory       wire.Inventory
	Claims          []wire.Claim
	Reports         []wire.Progress
	EndpointResults []wire.EndpointResult
	EraseClaims     []wire.EraseClaim
	EraseResults    []wire.EraseResult
	Log             string

	// SecretHash is the credential that the hub knows. Clearing it forgets the host.
	SecretHash string
	Desired    wire.Desired
	Grant      wire.Grant
	Endpoint   wire.Endpoint
	// Refuse gives the status with which an action fails.
	Refuse map[wire.Action]int
}

// LastStage returns the stage of the latest report.
func (s HubState) LastStage() wire.Stage {
	if len(s.Reports) == 0 {
		return ""
	}
	return s.Reports[len(s.Reports)-1].Stage
}

// NewHub serves on listen until the test ends. Agents reach it at the address advertise.
func NewHub(t testing.TB, listen, advertise string) *Hub {
	t.Helper()
	h := &Hub{changed: make(chan struct{}), state: HubState{Refuse: map[wire.Action]int{}}}
	listener, err := net.Listen("tcp", net.JoinHostPort(listen, "0"))
	must.Succeed(t, err)
	certificate, authority := Certificate(t, advertise)
	server := &httptest.Server{
		Listener: listener, TLS: &tls.Config{Certificates: []tls.Certificate{certificate}},
		Config: &http.Server{Handler: h.routes(), ErrorLog: log.New(io.Discard, "", 0)},
	}
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	h.Config = wire.BootConfig{HubURL: "https://" + net.JoinHostPort(advertise, port), HubCA: authority, Token: imageToken, InfraEnv: "lab/rack"}
	return h
}

// Certificate returns a self-signed certificate for an address or a name, also as PEM.
func Certificate(t testing.TB, host string) (tls.Certificate, string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must.Succeed(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		Subject: pkix.Name{CommonName: host}, IsCA: true, BasicConstraintsValid: true, DNSNames: []string{host},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must.Succeed(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, PEM(der)
}

// PEM returns a certificate as text.
func PEM(der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// Update changes the state, and wakes all who wait for it.
func (h *Hub) Update(change func(*HubState)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.state)
	h.state.Desired.Revision = ""
	encoded, _ := json.Marshal(h.state.Desired) // Plain data always encodes.
	h.state.Desired.Revision = Digest(encoded)
	close(h.changed)
	h.changed = make(chan struct{})
}

// Wait returns the first state that meets the condition, or the last with the context's error.
func (h *Hub) Wait(ctx context.Context, met func(HubState) bool) (HubState, error) {
	for {
		h.mu.Lock()
		state, changed, done := h.state, h.changed, met(h.state)
		h.mu.Unlock()
		if done {
			return state, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return state, ctx.Err()
		}
	}
}

func (h *Hub) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+wire.RegisterPath, func(w http.ResponseWriter, r *http.Request) {
		var registration wire.Registration
		if r.Header.Get("Authorization") != "Bearer "+imageToken || json.NewDecoder(r.Body).Decode(&registration) != nil {
			refuse(w, http.StatusUnauthorized)
			return
		}
		h.Update(func(s *HubState) {
			s.Registrations = append(s.Registrations, registration)
			s.Inventory, s.SecretHash = registration.Inventory, registration.SecretHash
		})
		_ = json.NewEncoder(w).Encode(wire.Registered{Namespace: "lab", Name: registration.HostID})
	})
	mux.HandleFunc(wire.HostsPath+"lab/{name}/{action}", h.serveHost)
	return mux
}

func (h *Hub) serveHost(w http.ResponseWriter, r *http.Request) {
	action := wire.Action(r.PathValue("action"))
	var secret string
	_, _ = fmt.Sscanf(r.Header.Get("Authorization"), "Bearer %s", &secret) // No secret is a wrong one.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	if action == wire.ActionDesired {
		poll, cancel := context.WithTimeout(r.Context(), wire.PollTimeout)
		defer cancel()
		_, _ = h.Wait(poll, func(s HubState) bool {
			return s.Desired.Revision != r.URL.Query().Get("revision") || s.SecretHash != wire.HashSecret(secret)
		})
	}
	h.Update(func(s *HubState) {
		if s.SecretHash != wire.HashSecret(secret) {
			refuse(w, http.StatusUnauthorized)
		} else if err := s.take(action, body); err != nil {
			refuse(w, http.StatusBadRequest)
		} else if status := s.Refuse[action]; status != 0 {
			refuse(w, status)
		} else if action == wire.ActionDesired {
			_ = json.NewEncoder(w).Encode(s.Desired)
		} else if action == wire.ActionClaim {
			_ = json.NewEncoder(w).Encode(s.Grant)
		} else if action == wire.ActionEndpoint {
			_ = json.NewEncoder(w).Encode(s.Endpoint)
		}
	})
}

func (s *HubState) take(action wire.Action, body []byte) error {
	switch action {
	case wire.ActionInventory:
		s.Inventory = wire.Inventory{}
		return json.Unmarshal(body, &s.Inventory)
	case wire.ActionClaim:
		return appendDecoded(&s.Claims, body)
	case wire.ActionProgress:
		return appendDecoded(&s.Reports, body)
	case wire.ActionEndpointResult:
		return appendDecoded(&s.EndpointResults, body)
	case wire.ActionEraseClaim:
		return appendDecoded(&s.EraseClaims, body)
	case wire.ActionEraseResult:
		return appendDecoded(&s.EraseResults, body)
	case wire.ActionLogs:
		s.Log = string(body)
	}
	return nil
}

func appendDecoded[T any](list *[]T, body []byte) error {
	var item T
	err := json.Unmarshal(body, &item)
	*list = append(*list, item)
	return err
}

func refuse(w http.ResponseWriter, status int) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(wire.Problem{Message: http.StatusText(status)})
}
