package keyring

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MaxKeys bounds rotation, since each key adds a certificate to every handshake.
const MaxKeys = 10

// rankAnnotation grows with each rotation. The key with the highest signs.
const rankAnnotation = "rackwake.dev/key-rank"

// signsFirst lets the oldest key of a rank sign, so that after a restore images have the URLs that they had before.
func signsFirst(a, b *Key) int {
	return cmp.Or(cmp.Compare(b.rank, a.rank), a.Created.Compare(b.Created), cmp.Compare(a.ID(), b.ID()))
}

// Sorted returns the keys of those Secrets that are whole, the active one first.
func Sorted(secrets []corev1.Secret) (keys []*Key) {
	for i := range secrets {
		if key, err := decodeKey(&secrets[i]); err == nil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, signsFirst)
	return keys
}

// Signer returns the one of some keys that would sign.
func Signer(keys []*Key) *Key { return slices.MinFunc(keys, signsFirst) }

// Chosen reports whether a rotation or a restore made this key the one that signs.
func (k *Key) Chosen() bool { return k.rank > 0 }

// Read returns a hub's keys, if it has any, the active one first.
func Read(ctx context.Context, c client.Reader, namespace string) ([]*Key, error) {
	var secrets corev1.SecretList
	if err := c.List(ctx, &secrets, client.InNamespace(namespace), client.HasLabels{Label}); err != nil {
		return nil, fmt.Errorf("cannot read the hub's keys in the namespace %s: %w", namespace, err)
	}
	return Sorted(secrets.Items), nil
}

// List is Read, and never returns none.
func List(ctx context.Context, c client.Reader, namespace string) ([]*Key, error) {
	keys, err := Read(ctx, c, namespace)
	if err == nil && len(keys) == 0 {
		return nil, fmt.Errorf("the namespace %s has no key; check that a hub runs here, and --hub-namespace", namespace)
	}
	return keys, err
}

// Rotate adds a key that signs from now on, and returns its ID. The others are still accepted.
func Rotate(ctx context.Context, c client.Client, namespace string) (string, error) {
	keys, err := List(ctx, c, namespace)
	if err != nil {
		return "", err
	}
	if len(keys) >= MaxKeys {
		return "", fmt.Errorf("the hub has %d keys, and its limit is %d; retire one first", len(keys), MaxKeys)
	}
	secret, err := newSecret(namespace, time.Now())
	if err != nil {
		return "", err
	}
	secret.Annotations = map[string]string{rankAnnotation: strconv.Itoa(keys[0].rank + 1)}
	return secret.Labels[Label], c.Create(ctx, secret)
}

// Promote makes a key of the ring the one that signs.
func Promote(ctx context.Context, c client.Client, namespace, id string) error {
	keys, err := List(ctx, c, namespace)
	if err != nil || keys[0].ID() == id {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%d"}}}`, rankAnnotation, keys[0].rank+1)
	return c.Patch(ctx, secretOf(namespace, id), client.RawPatch(client.Merge.Type(), patch))
}

// Retire deletes a key, which ends all that it signed.
func Retire(ctx context.Context, c client.Client, namespace, id string) error {
	return c.Delete(ctx, secretOf(namespace, id))
}

func secretOf(namespace, id string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: NamePrefix + id}}
}
