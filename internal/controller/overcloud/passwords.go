package overcloud

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// keepPasswords completes the Secret, and then notes it on the control plane, so that a lost one is never
// replaced unasked. The Secret has no owner: the overcloud goes on using it when the control plane is deleted.
func (r *reconciler) keepPasswords(ctx context.Context, objects *overcloud.Objects) (*overcloud.Problem, error) {
	plane, _ := objects.ControlPlane() // The step reports several.
	if plane == nil || plane.DeletionTimestamp != nil {
		return nil, nil
	}
	key, secret := client.ObjectKey{Namespace: plane.Namespace, Name: ospv1.PasswordsSecret}, &corev1.Secret{}
	err := r.client.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		err = r.live.Get(ctx, key, secret)
	}
	noted := passwordsNoted(plane)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return nil, err
	case noted && len(secret.Data[ospv1.PasswordsKey]) == 0:
		return overcloud.MissingRecord(plane, overcloud.PasswordsRecord, "passwords under the key "+ospv1.PasswordsKey), nil
	}
	if problem := overcloud.LostPasswords(plane, secret.Data[ospv1.PasswordsKey]); problem != nil {
		return problem, nil
	}
	secret.Namespace, secret.Name = key.Namespace, key.Name
	if problem, err := r.completePasswords(ctx, secret); problem != nil || err != nil || noted {
		return problem, err
	}
	before := plane.DeepCopy()
	metav1.SetMetaDataAnnotation(&plane.ObjectMeta, ospv1.RecordsAnnotation, strings.Join(append(overcloud.Records(plane), overcloud.PasswordsRecord), ","))
	return nil, r.client.Patch(ctx, plane, kube.LockedPatch(before))
}

func passwordsNoted(plane *ospv1.OpenStackControlPlane) bool {
	return slices.Contains(overcloud.Records(plane), overcloud.PasswordsRecord)
}

func (r *reconciler) completePasswords(ctx context.Context, before *corev1.Secret) (*overcloud.Problem, error) {
	unusable := func(cause error) *overcloud.Problem {
		return &overcloud.Problem{State: ospv1.StateError, Reason: ospv1.ReasonPasswordsError, Message: fmt.Sprintf("the Secret %s: %v", before.Name, cause)}
	}
	if key := overcloud.MisplacedPasswords(before.Data); key != "" {
		return unusable(fmt.Errorf("it has %s, and only the key %s is read; put your passwords there, or an empty file to have new ones", key, ospv1.PasswordsKey)), nil
	}
	text, flaw := overcloud.Passwords(before.Data[ospv1.PasswordsKey])
	if flaw != nil {
		return unusable(flaw), nil
	}
	secret := before.DeepCopy()
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[ospv1.PasswordsKey], secret.Labels = text, labels.Merge(secret.Labels, kube.WatchedLabels())
	// The director operator's would go with its control plane.
	secret.OwnerReferences = slices.DeleteFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "OpenStackControlPlane" })
	var err error
	if secret.ResourceVersion == "" {
		err = r.client.Create(ctx, secret)
	} else if !equality.Semantic.DeepEqual(secret, before) {
		err = r.client.Patch(ctx, secret, kube.LockedPatch(before))
	}
	// A Secret that is immutable, or over a quota, must not hold up the addresses.
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return unusable(err), nil
	}
	return nil, err
}
