package baremetalset

import (
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"unicode"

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
	"github.com/rackwake/rackwake/internal/usertext"
)

// The keys of the Secrets that a set names.
const (
	sshKeysKey  = "authorized_keys"
	passwordKey = "NodeRootPassword"
)

// digestText also takes a whole line of sha256sum, and a digest as registries write it.
var digestText = regexp.MustCompile(`^(?:sha256:)?([0-9a-f]{64})(?:\s.*)?$`)

// profileName names the set's InstallProfile, and the Secret with its user data.
func (r *round) profileName() string { return "osbmset-" + r.set.Name }

// keepProfile checks what an install needs of the spec, and stores that as an InstallProfile.
func (r *round) keepProfile(ctx context.Context) error {
	spec := &r.set.Spec
	digest := digestText.FindStringSubmatch(strings.ToLower(strings.TrimSpace(r.set.Annotations[ospv1.ImageDigestAnnotation])))
	address := strings.TrimSpace(spec.BaseImageURL)
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return invalid("baseImageUrl is not an http:// or https:// URL; give that of a whole-disk image")
	}
	if digest == nil {
		return invalid("the annotation %s does not hold the image's digest; set it to the 64 hex digits that sha256sum prints", ospv1.ImageDigestAnnotation)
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

// account is an entry of cloud-init's users.
type account struct {
	Name     string   `json:"name"`
	Keys     []string `json:"ssh_authorized_keys,omitempty"`
	Sudo     string   `json:"sudo,omitempty"`
	Shell    string   `json:"shell,omitempty"`
	Password string   `json:"plain_text_passwd,omitempty"`
	Locked   bool     `json:"lock_passwd"`
}

// userData makes the account that the playbooks log in to. It is JSON, so that a password stays text.
func (r *round) userData(ctx context.Context) ([]byte, error) {
	spec := &r.set.Spec
	text, err := r.secretValue(ctx, spec.DeploymentSSHSecret, sshKeysKey)
	if err != nil {
		return nil, err
	}
	keys, err := usertext.SSHKeys(text)
	if err != nil || len(keys) == 0 {
		// The cause is left out, since a private key may have been put there.
		return nil, invalid("%s in the Secret %s is not a list of public SSH keys; put the content of a .pub file there", sshKeysKey, spec.DeploymentSSHSecret)
	}
	accounts := []account{{Name: "cloud-admin", Keys: keys, Sudo: "ALL=(ALL) NOPASSWD:ALL", Shell: "/bin/bash", Locked: true}}
	if spec.PasswordSecret != "" {
		password, err := r.secretValue(ctx, spec.PasswordSecret, passwordKey)
		if err != nil {
			return nil, err
		}
		if password = strings.TrimRight(password, "\n"); password == "" || strings.ContainsFunc(password, unicode.IsControl) {
			return nil, invalid("%s in the Secret %s must be one line of text; correct it", passwordKey, spec.PasswordSecret)
		}
		accounts = append(accounts, account{Name: "root", Password: password})
	}
	data, err := json.Marshal(map[string][]account{"users": accounts})
	return append([]byte("#cloud-config\n"), data...), err
}

func (r *round) secretValue(ctx context.Context, name, key string) (string, error) {
	secret, err := r.Inputs.Secret(ctx, client.ObjectKey{Namespace: r.set.Namespace, Name: name})
	if err != nil {
		return "", r.explain(err, ospv1.ReasonSecretMissing)
	}
	value, found := secret.Data[key]
	if !found {
		return "", invalid("the Secret %s has no key named %s; add it", name, key)
	}
	return string(usertext.Clean(value)), nil
}
