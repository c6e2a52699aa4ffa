package peers

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/token"
)

const (
	seenPath, readPath            = "/peers/v1/seen", "/peers/v1/read"
	gatherInterval, gatherTimeout = 2 * time.Second, 5 * time.Second
	maxAnswerBytes                = 32 << 20
)

// ages maps namespace/name to milliseconds of silence. Ages need no common clock.
type ages map[string]int64

// Sightings remember when something was last met.
type Sightings interface {
	Touch(key client.ObjectKey, at time.Time)
	Since(moment time.Time) map[client.ObjectKey]time.Time
}

// Mount adds the routes that the leader asks.
func (r *Replica) Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET "+seenPath, r.tell(r.Presence))
	mux.HandleFunc("GET "+readPath, r.tell(r.ImageReads))
}

func (r *Replica) tell(sightings Sightings) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		bearer, _ := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer ")
		if _, err := r.Keys.Verify(token.Peer, bearer); err != nil {
			http.Error(w, "only the hub's replicas may ask", http.StatusUnauthorized)
			return
		}
		within, err := time.ParseDuration(request.URL.Query().Get("within"))
		if err != nil {
			http.Error(w, "within is not a duration", http.StatusBadRequest)
			return
		}
		answer, now := ages{}, time.Now()
		for key, at := range sightings.Since(now.Add(-within)) {
			answer[key.String()] = now.Sub(at).Milliseconds()
		}
		_ = json.NewEncoder(w).Encode(answer) // A leader that has gone needs no answer.
	}
}

// peer is what the leader knows of another replica, by its own clock.
type peer struct {
	version string
	renewed time.Time
	// These are when each route last answered.
	heardSeen, heardRead time.Time
}

// Gather runs on the leader. While a living peer does not answer, no host is called lost.
func (r *Replica) Gather(ctx context.Context) error {
	web := &http.Client{Timeout: gatherTimeout, Transport: &http.Transport{DialTLSContext: r.dial, IdleConnTimeout: time.Minute}}
	defer web.CloseIdleConnections()
	var complained time.Time
	for known := map[string]*peer{}; ; {
		if err := r.gatherOnce(ctx, web, known); err != nil && ctx.Err() == nil {
			if r.Presence.Distrust(time.Now()); time.Since(complained) > time.Minute {
				complained = time.Now()
				r.Log.Warn("cannot hear from every replica, so no host is marked disconnected; check --peer-address", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(gatherInterval):
		}
	}
}

func (r *Replica) gatherOnce(ctx context.Context, web *http.Client, known map[string]*peer) error {
	ctx, cancel := context.WithTimeout(ctx, 2*gatherTimeout)
	defer cancel()
	var leases coordinationv1.LeaseList
	if err := r.Live.List(ctx, &leases, client.InNamespace(r.Namespace), client.HasLabels{Label}); err != nil {
		return err
	}
	var asking sync.WaitGroup
	failures, listed := make([]error, len(leases.Items)), map[string]bool{}
	for i, lease := range leases.Items {
		address := lease.Spec.HolderIdentity
		if listed[lease.Name] = true; address == nil || *address == r.Address {
			continue
		}
		if known[lease.Name] == nil {
			known[lease.Name] = &peer{}
		}
		other := known[lease.Name]
		if other.version != lease.ResourceVersion {
			other.version, other.renewed = lease.ResourceVersion, time.Now()
		}
		if time.Since(other.renewed) > leaseDuration {
			_ = r.Live.Delete(ctx, &lease, client.Preconditions{ResourceVersion: &other.version}) // The next round tries again.
			continue
		}
		asking.Go(func() { failures[i] = r.ask(ctx, web, *address, other) })
	}
	asking.Wait()
	for name := range known {
		if !listed[name] {
			delete(known, name)
		}
	}
	return errors.Join(failures...)
}

func (r *Replica) ask(ctx context.Context, web *http.Client, address string, other *peer) error {
	if err := r.copyFrom(ctx, web, address, seenPath, &other.heardSeen, r.Presence); err != nil {
		return err
	}
	// A replica of the first release has no such route, and hosts are judged without it.
	_ = r.copyFrom(ctx, web, address, readPath, &other.heardRead, r.ImageReads)
	return nil
}

func (r *Replica) copyFrom(ctx context.Context, web *http.Client, address, path string, heard *time.Time, to Sightings) error {
	began := time.Now()
	within := min(began.Sub(*heard), host.SilenceLimit) + gatherTimeout
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("https://%s%s?within=%dms", address, path, within.Milliseconds()), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+r.Keys.Active().Sign(token.Peer, token.Claims{}))
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the replica %s answers %s", address, response.Status)
	}
	var answer ages
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer); err != nil {
		return fmt.Errorf("the answer of the replica %s: %w", address, err)
	}
	for name, age := range answer {
		to.Touch(kube.ParseKey(name), began.Add(-time.Duration(age)*time.Millisecond))
	}
	*heard = began
	return nil
}

// dial takes the CA anew each time, since keys rotate.
func (r *Replica) dial(ctx context.Context, network, address string) (net.Conn, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: r.ServerName, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM([]byte(r.CA()))
	return (&tls.Dialer{Config: config}).DialContext(ctx, network, address)
}
