package kube

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

// MissingRetry is how often to look for a Secret or ConfigMap that is absent.
// No watch reports its arrival, since only labelled ones are cached.
const MissingRetry = 3 * time.Second

// CacheOptions keeps other people's Secrets and ConfigMaps, and every object's
// managed fields, out of memory.
func CacheOptions(agents *AgentAPI) cache.Options {
	watched := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{v1beta1.WatchLabel: "true"})}
	return cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject:         map[client.Object]cache.ByObject{&corev1.Secret{}: watched, &corev1.ConfigMap{}: watched},
		NewInformer:      agents.newInformer,
	}
}

// WatchedLabels returns the labels that put a Secret or ConfigMap in the cache and in backups.
func WatchedLabels() map[string]string {
	return map[string]string{v1beta1.WatchLabel: "true", v1beta1.BackupLabel: "true"}
}

// Inputs reads the Secrets and ConfigMaps that users name. The first read
// labels one, which brings it into the cache and under watch.
type Inputs struct {
	client client.Client
	live   client.Reader
	// missing spares the API server a read per host for one absent Secret.
	missing *utilcache.Expiring
}

// NewInputs takes the cached client and the uncached reader.
func NewInputs(cached client.Client, live client.Reader) *Inputs {
	return &Inputs{client: cached, live: live, missing: utilcache.NewExpiring()}
}

// Secret returns a copy. An absent one gives a waiting error for which
// apierrors.IsNotFound holds.
func (in *Inputs) Secret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	return secret, in.read(ctx, "Secret", key, secret)
}

// ConfigMap is like Secret.
func (in *Inputs) ConfigMap(ctx context.Context, key client.ObjectKey) (*corev1.ConfigMap, error) {
	configMap := &corev1.ConfigMap{}
	return configMap, in.read(ctx, "ConfigMap", key, configMap)
}

func (in *Inputs) read(ctx context.Context, kind string, key client.ObjectKey, object client.Object) error {
	if len(validation.IsDNS1123Subdomain(key.Name))+len(validation.IsDNS1123Label(key.Namespace)) > 0 {
		return Invalid("%q cannot be the namespace and name of a %s; correct the reference", key, kind)
	}
	err := in.client.Get(ctx, key, object)
	if !apierrors.IsNotFound(err) {
		return err
	}
	id := kind + " " + key.String()
	if _, known := in.missing.Get(id); !known {
		if err = in.live.Get(ctx, key, object); apierrors.IsNotFound(err) {
			in.missing.Set(id, true, MissingRetry/3)
		}
	}
	if err == nil {
		patch := fmt.Sprintf(`{"metadata":{"labels":{%q:"true",%q:"true"}}}`, v1beta1.WatchLabel, v1beta1.BackupLabel)
		err = in.client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)))
	}
	if apierrors.IsNotFound(err) {
		return Waiting(MissingRetry, "%w", absent{what: id, cause: err})
	} else if err != nil {
		return fmt.Errorf("cannot read and label the %s: %w", id, err)
	}
	return nil
}

type absent struct {
	what  string
	cause error
}

func (a absent) Error() string { return "the " + a.what + " does not exist; create it" }
func (a absent) Unwrap() error { return a.cause }
