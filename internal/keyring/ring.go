// Package keyring holds the hub's keys. Each is a Secret of its own, so a
// backup can be restored onto a hub that has already made one.
package keyring

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/token"
)

// Ring is safe for concurrent use, and is never empty.
type Ring struct {
	namespace string
	names     []string
	log       *slog.Logger

	mu     sync.RWMutex
	byName map[string]*Key
	// keys has the active one first.
	keys      []*Key
	signers   []token.Key
	serving   *tls.Certificate
	renewAt   time.Time
	listeners []func()
}

// Load reads the ring of a namespace, and makes its first key if need be.
// Names are the DNS names and addresses of the serving certificate.
func Load(ctx context.Context, live client.Client, namespace string, names []string, log *slog.Logger) (*Ring, error) {
	var secrets corev1.SecretList
	if err := live.List(ctx, &secrets, client.InNamespace(namespace), client.HasLabels{Label}); err != nil {
		return nil, fmt.Errorf("cannot read the hub's keys in the namespace %s: %w", namespace, err)
	}
	if len(secrets.Items) == 0 {
		secret, err := newSecret(namespace, time.Now())
		if err == nil {
			err = live.Create(ctx, secret)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot store the hub's key in the namespace %s: %w", namespace, err)
		}
		secrets.Items = append(secrets.Items, *secret)
	}
	ring := &Ring{namespace: namespace, names: names, log: log, byName: map[string]*Key{}}
	for i := range secrets.Items {
		ring.update(nil, &secrets.Items[i])
	}
	if len(ring.keys) == 0 {
		return nil, fmt.Errorf("every Secret with the label %s in the namespace %s is damaged; restore them, or delete them and boot all hosts from new images", Label, namespace)
	}
	return ring, nil
}

// Follow keeps the ring current.
func (r *Ring) Follow(secrets *kube.Index[*corev1.Secret]) error { return secrets.OnChange(r.update) }

// OnChange calls a function whenever another key becomes the active one.
func (r *Ring) OnChange(changed func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listeners = append(r.listeners, changed)
}

func (r *Ring) update(before, after *corev1.Secret) {
	secret := cmp.Or(after, before)
	if secret.Namespace != r.namespace || secret.Labels[Label] == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if after == nil {
		delete(r.byName, secret.Name)
	} else if key, err := decodeKey(after); err != nil {
		r.log.Error("ignoring a damaged key", "secret", secret.Name, "error", err)
	} else {
		r.byName[secret.Name] = key
	}
	if len(r.byName) == 0 {
		// Absence is not a command: go on with what hosts still rely on.
		if len(r.keys) > 0 {
			r.log.Error("the last key was deleted; restore it, or the next start makes a new one and cuts off every booted host", "secret", secret.Name)
		}
		return
	}
	previous := r.keys
	r.keys = slices.SortedFunc(maps.Values(r.byName), signsFirst)
	r.signers, r.serving = nil, nil
	for _, key := range r.keys {
		r.signers = append(r.signers, key.Key)
	}
	if len(previous) > 0 && previous[0].ID() != r.keys[0].ID() {
		for _, changed := range r.listeners {
			go changed()
		}
	}
}

// Active returns the key that signs.
func (r *Ring) Active() *Key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.keys[0]
}

// All returns the keys that are accepted.
func (r *Ring) All() []*Key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.keys)
}

// Has reports whether a key is accepted.
func (r *Ring) Has(id string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.ContainsFunc(r.keys, func(key *Key) bool { return key.ID() == id })
}

// Verify accepts a token that any key of the ring signed.
func (r *Ring) Verify(purpose token.Purpose, text string) (token.Claims, error) {
	r.mu.RLock()
	signers := r.signers
	r.mu.RUnlock()
	return token.Verify(signers, purpose, text)
}

// Certificate is a tls.Config's GetCertificate. It renews at half of the lifetime.
func (r *Ring) Certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Clients judge by the wall clock, which jumps on resume or when it is set.
	if now := time.Now().Round(0); r.serving == nil || now.After(r.renewAt) {
		serving, err := issue(r.keys, r.names, now)
		if err != nil {
			return nil, err
		}
		r.serving, r.renewAt = serving, now.Add(servingLifetime/2)
	}
	return r.serving, nil
}
