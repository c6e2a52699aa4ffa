package baremetalset

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// digestText also takes a whole line of sha256sum, and a digest as registries write it.
var digestText = regexp.MustCompile(`^(?:sha256:)?([0-9a-f]{64})(?:\s.*)?$`)

// profileName names the set's InstallProfile, and the Secret with its user data.
func (r *round) profileName() string { return overcloud.ProfileOfSet(r.set.Name) }

// keepProfile checks what an install needs of the spec, and stores that as an InstallProfile.
func (r *round) keepProfile(ctx context.Context) error {
	spec := &r.set.Spec
	digest := digestText.FindStringSubmatch(strings.ToLower(strings.TrimSpace(r.set.Annotations[ospv1.ImageDigestAnnotation])))
	address := strings.TrimSpace(spec.BaseImageURL)
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return invalid("baseImageUrl is not an http:// or https:// URL; give that of a whole-disk image")
	}
	if digest == nil {
		return invalid("the annotation %s does not hold the image's digest; set it to the 64 hex digits that sha256sum prints, unless the director operator installed this set's hosts", ospv1.ImageDigestAnnotation)
	}
	if err := r.checkDNS(); err != nil {
		return err
	}
	if err := host.CheckLabels(spec.BmhLabelSelector); err != nil {
		return invalid("bmhLabelSelector: %v", err)
	}
	data, err := r.userData(ctx)
	if err != nil {
		return err
	}
	secret, profile := &corev1.Secret{}, &v1alpha1.InstallProfile{}
	if err := r.keep(ctx, secret, func() {
		secret.Labels, secret.Data = labels.Merge(secret.Labels, kube.WatchedLabels()), map[string][]byte{"userData": data}
	}); err != nil {
		return err
	}
	return r.keep(ctx, profile, func() {
		profile.Spec = v1alpha1.InstallProfileSpec{
			Image: v1alpha1.Download{URL: address, SHA256: digest[1]}, FirstBoot: v1alpha1.FirstBootCloudInit, Join: v1alpha1.JoinNone,
			UserDataSecretRef: &v1alpha1.LocalReference{Name: secret.Name},
		}
	})
}

// keep creates or updates an object of the set's. It leaves one of someone else's alone.
func (r *round) keep(ctx context.Context, object client.Object, fill func()) error {
	key := client.ObjectKey{Namespace: r.set.Namespace, Name: r.profileName()}
	err := r.client.Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		err = r.live.Get(ctx, key, object)
	}
	switch before := object.DeepCopyObject().(client.Object); {
	case apierrors.IsNotFound(err):
		object.SetNamespace(key.Namespace)
		object.SetName(key.Name)
		object.SetLabels(overcloud.OwnerLabels(r.set))
		fill()
		err = r.client.Create(ctx, object)
	case err != nil:
	case !overcloud.Owns(r.set, object):
		r.pass.RecheckIn(kube.MissingRetry)
		return invalid("%s exists and is not this set's; delete it, or rename the set", overcloud.ID(object))
	default:
		if fill(); !equality.Semantic.DeepEqual(object, before) {
			err = r.client.Patch(ctx, object, kube.LockedPatch(before))
		}
	}
	if apierrors.IsInvalid(err) {
		return invalid("cannot store %s: %v", overcloud.ID(object), err)
	}
	return err
}

func (r *round) deleteProfile(ctx context.Context) error {
	for _, object := range []client.Object{&v1alpha1.InstallProfile{}, &corev1.Secret{}} {
		err := r.live.Get(ctx, client.ObjectKey{Namespace: r.set.Namespace, Name: r.profileName()}, object)
		if err == nil && overcloud.Owns(r.set, object) {
			err = r.client.Delete(ctx, object)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
