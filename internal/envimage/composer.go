// Package envimage gathers what an InfraEnv puts into an image, for the
// InfraEnv's own image and for those of single hosts.
package envimage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/bases"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/target"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/usertext"
)

// The values of an InfraEnv's imageType.
const (
	FullISO    = "full-iso"
	MinimalISO = "minimal-iso"
)

const maxWarnings = 4

// ErrNoCluster marks an InfraEnv whose clusterRef cannot be followed yet.
var ErrNoCluster = errors.New("spec.clusterRef")

// Composer holds what images are made from.
type Composer struct {
	Address  discovery.Address
	Keys     *keyring.Ring
	Bases    *bases.Catalog
	Overlays *overlay.Store
	Owners   *overlay.Owners
	Clusters *target.Clusters
	Networks *Networks
	Inputs   *kube.Inputs
	// HubCA returns what hosts are to pin.
	HubCA func() string
	// DefaultType is FullISO or MinimalISO.
	DefaultType string
}

// BaseNamedBy returns the BaseImage in an object's annotation, or "".
func BaseNamedBy(object client.Object) string {
	return strings.TrimSpace(object.GetAnnotations()[v1alpha1.BaseImageAnnotation])
}

// Gather returns all of an image's input but its network. The owner is the
// InfraEnv itself or a PreprovisioningImage. Errors carry a kube.Class.
func (c *Composer) Gather(ctx context.Context, env *v1beta1.InfraEnv, owner client.Object) (*discovery.Input, error) {
	spec := &env.Spec
	wish := bases.Wish{Name: cmp.Or(BaseNamedBy(owner), BaseNamedBy(env)), Architecture: spec.CPUArchitecture, Version: spec.OSImageVersion}
	if key := host.ClusterKey(spec.ClusterRef, env.Namespace); key != "" {
		cluster, err := c.Clusters.Find(kube.ParseKey(key))
		if err != nil {
			return nil, kube.Waiting(0, "%w: %w", ErrNoCluster, err)
		}
		wish.Version = cmp.Or(wish.Version, c.Clusters.Version(cluster))
	}
	if !arch.Known(spec.CPUArchitecture) {
		return nil, kube.Invalid("spec.cpuArchitecture is %q; use x86_64, aarch64, ppc64le or s390x", usertext.Printable(spec.CPUArchitecture, 64))
	}
	settings, err := discovery.SettingsOf(spec)
	if err != nil {
		return nil, kube.Invalid("%w", err)
	}
	in := &discovery.Input{Settings: settings, Address: c.Address}
	in.Minimal = cmp.Or(spec.ImageType, c.DefaultType) == MinimalISO && (spec.ImageType != "" || arch.Canonical(spec.CPUArchitecture) != arch.S390X)
	in.Enrolment = &discovery.Enrolment{
		InfraEnv: env.Namespace + "/" + env.Name, CA: c.HubCA(),
		Token: c.Keys.Active().Sign(token.Register, token.Claims{Owner: overlay.HandleOf(owner)}),
	}
	if in.PullSecret, err = c.pullSecret(ctx, env); err != nil {
		return nil, err
	}
	if in.Mirror, err = c.mirror(ctx, env); err != nil {
		return nil, err
	}
	base, err := c.Bases.Choose(wish)
	if err != nil {
		return nil, err
	}
	in.Base = *base
	return in, nil
}

func (c *Composer) pullSecret(ctx context.Context, env *v1beta1.InfraEnv) ([]byte, error) {
	ref := env.Spec.PullSecretRef
	if ref == nil || ref.Name == "" {
		return nil, nil
	}
	key := client.ObjectKey{Namespace: env.Namespace, Name: ref.Name}
	secret, err := c.Inputs.Secret(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("spec.pullSecretRef: %w", err)
	}
	data, ok := secret.Data[".dockerconfigjson"]
	if !ok {
		return nil, kube.Invalid("spec.pullSecretRef: the Secret %s has no key named .dockerconfigjson; add it", key)
	}
	if data, err = discovery.PullSecret(data); err != nil {
		return nil, kube.Invalid("spec.pullSecretRef: the Secret %s cannot be used: %w", key, err)
	}
	return data, nil
}

// MirrorKey returns the ConfigMap that an InfraEnv names, if it names one.
func MirrorKey(env *v1beta1.InfraEnv) (client.ObjectKey, bool) {
	ref := env.Spec.MirrorRegistryRef
	if ref == nil || ref.Name == "" {
		return client.ObjectKey{}, false
	}
	return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, env.Namespace), Name: ref.Name}, true
}

func (c *Composer) mirror(ctx context.Context, env *v1beta1.InfraEnv) (mirror discovery.Mirror, err error) {
	key, named := MirrorKey(env)
	if !named {
		return mirror, nil
	}
	configMap, err := c.Inputs.ConfigMap(ctx, key)
	if err != nil {
		return mirror, fmt.Errorf("spec.mirrorRegistryRef: %w", err)
	}
	if mirror.Registries, err = discovery.Registries(configMap.Data["registries.conf"]); err != nil {
		return mirror, kube.Invalid("spec.mirrorRegistryRef: the key registries.conf of the ConfigMap %s: %w", key, err)
	}
	if mirror.CA, err = discovery.Bundle(configMap.Data["ca-bundle.crt"]); err != nil {
		return mirror, kube.Invalid("spec.mirrorRegistryRef: the key ca-bundle.crt of the ConfigMap %s: %w", key, err)
	}
	return mirror, nil
}

// Published is an image that this replica can serve.
type Published struct {
	*discovery.Image
	Claims token.Claims
	// Token goes in its URLs.
	Token string
	// Warnings are sentences on what its base cannot apply, and on networks that are probably not as meant.
	Warnings []string
}

// Publish renders an image and stores it.
func (c *Composer) Publish(ctx context.Context, owner client.Object, in *discovery.Input) (*Published, error) {
	image, ignored, err := discovery.Render(in)
	if err != nil {
		return nil, kube.Invalid("%w", err)
	}
	claims := overlay.ClaimsOf(owner, image)
	published := &Published{Image: image, Claims: claims, Token: c.Keys.Active().Sign(token.Download, claims)}
	if len(ignored) > 0 {
		published.Warnings = []string{"The built-in image cannot apply " + strings.Join(ignored, ", ") + "; use a CoreOS BaseImage for that."}
	}
	for _, network := range in.Network {
		for _, warning := range network.Warnings[:min(len(network.Warnings), maxWarnings-len(published.Warnings))] {
			published.Warnings = append(published.Warnings, fmt.Sprintf("In %s: %s.", cmp.Or(network.Source, "the network data"), strings.TrimSuffix(warning, ".")))
		}
	}
	return published, c.Overlays.Put(ctx, owner, image)
}

// WasFetched reports whether this replica has served any of the image at a URL.
func (c *Composer) WasFetched(namespace, url string) bool {
	claims, err := c.Keys.Verify(token.Download, discovery.TokenIn(url))
	return err == nil && c.Overlays.WasRead(namespace, claims)
}

// IsImageOf reports whether a URL is of one of the owner's images, even one that is no longer served.
func (c *Composer) IsImageOf(owner client.Object, url string) bool {
	_, own := c.claimsOf(owner, url)
	return own
}

func (c *Composer) claimsOf(owner client.Object, url string) (claims token.Claims, own bool) {
	claims, err := c.Keys.Verify(token.Download, discovery.TokenIn(url))
	return claims, err == nil && claims.Owner == overlay.HandleOf(owner)
}

// OnlyLacksBaseOf reports whether an error of Gather is that this replica is still fetching the base of the owner's image at a URL.
func (c *Composer) OnlyLacksBaseOf(owner client.Object, url string, failure error) bool {
	base, arriving := errors.AsType[bases.Arriving](failure)
	claims, own := c.claimsOf(owner, url)
	return arriving && own && c.Overlays.ISOOf(owner.GetNamespace(), claims) == base.Digest
}
