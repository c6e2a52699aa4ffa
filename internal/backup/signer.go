package backup

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/keyring"
)

var imageKinds = []schema.GroupVersionKind{infraEnvKind, metal3.GroupVersion.WithKind("PreprovisioningImage")}

// chooseSigner keeps the backup's URLs even where the hub's own key is the older one,
// unless the hub has images of its own, or its key was rotated in.
func (r *Restore) chooseSigner(ctx context.Context) error {
	saved, err := r.savedKeys()
	if err != nil || len(saved) == 0 {
		return err
	}
	own, err := keyring.Read(ctx, r.client, r.hub.Namespace)
	if err != nil || len(own) == 0 {
		return err
	}
	keepsImages, err := r.keepsImages(ctx)
	if err != nil {
		return err
	}
	if own[0].Chosen() {
		for _, env := range r.Unused {
			r.warn("This hub is not new, so its %s may have been made anew, or given a new ID, to revoke the backup's URLs.", env)
		}
	}
	signer := saved[0]
	if keepsImages || own[0].Chosen() {
		returning := slices.DeleteFunc(slices.Clone(saved), func(key *keyring.Key) bool { return !slices.Contains(r.Keys, key.ID()) })
		signer = keyring.Signer(append(returning, own[0]))
	} else {
		r.promoted = signer.ID()
	}
	r.NewURLs = signer.ID() != saved[0].ID() && slices.ContainsFunc(r.Missing, func(o *Object) bool { return slices.Contains(imageKinds, o.GroupVersionKind()) })
	if signer.ID() != own[0].ID() {
		r.OldSigner, r.NewSigner = own[0].ID(), signer.ID()
	}
	return nil
}

func (r *Restore) savedKeys() ([]*keyring.Key, error) {
	var secrets []corev1.Secret
	for _, o := range r.backup.Objects {
		if r.isKey(o) {
			var secret corev1.Secret
			if err := o.into(&secret); err != nil {
				return nil, err
			}
			secrets = append(secrets, secret)
		}
	}
	return keyring.Sorted(secrets), nil
}

// keepsImages reports whether the hub has an image that does not give way.
func (r *Restore) keepsImages(ctx context.Context) (bool, error) {
	count := 0
	for _, kind := range imageKinds {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := r.client.List(ctx, list, client.Limit(len(r.Unused)+1)); err != nil {
			return false, fmt.Errorf("cannot read the objects of the kind %s: %w", kind.Kind, err)
		}
		count += len(list.Items)
	}
	return count > len(r.Unused), nil
}
