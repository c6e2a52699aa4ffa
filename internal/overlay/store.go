// Package overlay keeps rendered images as immutable Secrets, so that one URL
// gives the same bytes on every replica, and for a day after it is replaced.
package overlay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/token"
)

// Limits on the images that are no longer current, per owner.
const (
	KeepFor     = 24 * time.Hour
	MaxReplaced = 20
)

const (
	// PlaceLabel marks an image's Secret, and groups those of one owner.
	PlaceLabel         = "rackwake.dev/image-of"
	replacedAnnotation = "rackwake.dev/replaced"
	cacheWait          = 10 * time.Second
)

// ErrGone means that the image has expired or was discarded.
var ErrGone = errors.New("the image is no longer kept")

// Store is safe for concurrent use.
type Store struct {
	Secrets *kube.Index[*corev1.Secret]
	live    client.Client
	// opened maps a Secret's key to its *Stored.
	opened sync.Map
	// read maps a Secret's key to an *atomic.Int64: when its image was last asked for, in Unix seconds.
	read sync.Map
}

// Stored is an image that has been asked for.
type Stored struct {
	*discovery.Image
	// View caches the ISO, which would otherwise be laid out for each range.
	View atomic.Pointer[iso.View]
}

// NewStore takes a client that reads past the cache.
func NewStore(ctx context.Context, informers cache.Informers, live client.Client) (*Store, error) {
	secrets, err := kube.NewIndex(ctx, informers, &corev1.Secret{}, "overlay", func(secret *corev1.Secret) []string {
		if place := secret.Labels[PlaceLabel]; place != "" {
			return []string{secret.Namespace + "/" + place}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s := &Store{Secrets: secrets, live: live}
	return s, secrets.OnChange(func(before, after *corev1.Secret) {
		if after == nil {
			s.opened.Delete(client.ObjectKeyFromObject(before))
			s.read.Delete(client.ObjectKeyFromObject(before))
		}
	})
}

func namePrefix(owner token.Handle) string { return "rackwake-image-" + owner.String() + "-" }

func keyOf(namespace string, claims token.Claims) client.ObjectKey {
	return client.ObjectKey{Namespace: namespace, Name: namePrefix(claims.Owner) + claims.Content.String()}
}

// ClaimsOf returns what a token for an image says.
func ClaimsOf(owner client.Object, image *discovery.Image) token.Claims {
	return token.Claims{Owner: HandleOf(owner), Content: discovery.HandleOf(image.Data())}
}

// ISOOf returns the digest of a stored image's base, or "". It does not count as a read.
func (s *Store) ISOOf(namespace string, claims token.Claims) string {
	if secret := s.Secrets.Get(keyOf(namespace, claims)); secret != nil {
		if image, err := discovery.Decode(secret.Data); err == nil {
			return image.Source.ISO
		}
	}
	return ""
}

// Open returns an image from memory.
func (s *Store) Open(namespace string, claims token.Claims) (*Stored, error) {
	key := keyOf(namespace, claims)
	secret := s.Secrets.Get(key)
	if secret == nil {
		return nil, ErrGone
	}
	entry, known := s.opened.Load(key)
	if !known {
		if discovery.HandleOf(secret.Data) != claims.Content {
			return nil, ErrGone
		}
		image, err := discovery.Decode(secret.Data)
		if err != nil {
			return nil, err
		}
		entry, _ = s.opened.LoadOrStore(key, &Stored{Image: image})
	}
	s.Touch(key, time.Now())
	return entry.(*Stored), nil
}

// Put stores an image, and returns once this replica can serve it.
func (s *Store) Put(ctx context.Context, owner client.Object, image *discovery.Image) error {
	key := keyOf(owner.GetNamespace(), ClaimsOf(owner, image))
	if s.Secrets.Get(key) != nil {
		return nil
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: kube.WatchedLabels()},
		Immutable:  new(true), Data: image.Data(),
	}
	secret.Labels[PlaceLabel] = placeOf(owner)
	if err := s.live.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("cannot store the image: %w", err)
	}
	if err := awaitCache(ctx, func() bool { return s.Secrets.Get(key) != nil }); err != nil {
		return fmt.Errorf("the Secret %s is not in the hub's cache; delete it if it has lost its labels: %w", key, err)
	}
	return nil
}

func (s *Store) of(owner client.Object) []*corev1.Secret {
	return s.Secrets.Find(owner.GetNamespace() + "/" + placeOf(owner))
}

// Prune notes which of an owner's images have been replaced, and deletes those
// that are due. Current is zero if there is none. It returns when to come back.
func (s *Store) Prune(ctx context.Context, owner client.Object, current token.Claims, now time.Time) (time.Duration, error) {
	type replaced struct {
		*corev1.Secret
		at   time.Time
		used int64
	}
	var kept []replaced
	var failure error
	for _, secret := range s.of(owner) {
		key := client.ObjectKeyFromObject(secret)
		at, unmarked := time.Parse(time.RFC3339, secret.Annotations[replacedAnnotation])
		switch {
		case key == keyOf(key.Namespace, current):
			if unmarked == nil {
				failure = errors.Join(failure, s.mark(ctx, secret, "null"))
			}
			continue
		case !strings.HasPrefix(key.Name, namePrefix(HandleOf(owner))), unmarked == nil && now.Sub(at) >= KeepFor:
			failure = errors.Join(failure, s.delete(ctx, secret))
			continue
		case unmarked != nil:
			at = now
			failure = errors.Join(failure, s.mark(ctx, secret, `"`+now.UTC().Format(time.RFC3339Nano)+`"`))
		}
		kept = append(kept, replaced{Secret: secret, at: at, used: s.lastRead(key)})
	}
	slices.SortFunc(kept, func(a, b replaced) int { return cmp.Or(cmp.Compare(b.used, a.used), b.at.Compare(a.at)) })
	var next time.Duration
	for i, old := range kept {
		if left := KeepFor - now.Sub(old.at); i >= MaxReplaced {
			failure = errors.Join(failure, s.delete(ctx, old.Secret))
		} else if next == 0 || left < next {
			next = left
		}
	}
	return next, failure
}

// Discard deletes all of an owner's images.
func (s *Store) Discard(ctx context.Context, owner client.Object) (err error) {
	for _, secret := range s.of(owner) {
		err = errors.Join(err, s.delete(ctx, secret))
	}
	return err
}

func (s *Store) mark(ctx context.Context, secret *corev1.Secret, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, replacedAnnotation, value)
	return client.IgnoreNotFound(s.live.Patch(ctx, secret.DeepCopy(), client.RawPatch(client.Merge.Type(), patch)))
}

func (s *Store) delete(ctx context.Context, secret *corev1.Secret) error {
	return client.IgnoreNotFound(s.live.Delete(ctx, secret.DeepCopy()))
}

// Digests returns the files that stored images are made from.
func (s *Store) Digests() map[string]bool {
	digests := map[string]bool{}
	for _, secret := range s.Secrets.All() {
		if image, err := discovery.Decode(secret.Data); err == nil && secret.Labels[PlaceLabel] != "" {
			for _, digest := range []string{image.Source.ISO, image.Source.Kernel, image.Source.Initrd, image.Agent} {
				digests[digest] = true
			}
		}
	}
	return digests
}

// Current reads an owner's newest image from the API server.
func Current(ctx context.Context, reader client.Reader, owner client.Object) (*discovery.Image, error) {
	var secrets corev1.SecretList
	if err := reader.List(ctx, &secrets, client.InNamespace(owner.GetNamespace()), client.MatchingLabels{PlaceLabel: placeOf(owner)}); err != nil {
		return nil, fmt.Errorf("cannot read the Secret that holds the image: %w", err)
	}
	for _, secret := range secrets.Items {
		if secret.Annotations[replacedAnnotation] == "" && strings.HasPrefix(secret.Name, namePrefix(HandleOf(owner))) {
			return discovery.Decode(secret.Data)
		}
	}
	return nil, ErrGone
}
