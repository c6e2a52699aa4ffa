package hostimage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/kube"
)

const (
	notReadyRetry      = 10 * time.Second
	minRetry, maxRetry = 10 * time.Second, 10 * time.Minute
)

// networkDigestAnnotation stands for the content of the Secret in status.networkData.
const networkDigestAnnotation = "rackwake.dev/network-digest"

type (
	image = metal3.PreprovisioningImage
	pass  = kube.Pass[*image]
)

func setCondition(i *image, kind string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&i.Status.Conditions, metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: i.Generation})
}

// withdraw clears the URLs. Consumers show the message of Error on the host.
func withdraw(i *image, isError bool, reason, message string) {
	i.Status.ImageURL, i.Status.KernelURL, i.Status.ExtraKernelParams = "", "", ""
	setCondition(i, metal3.ConditionReady, false, reason, message)
	if !isError {
		message = ""
	}
	setCondition(i, metal3.ConditionError, isError, reason, message)
}

func (c *Controller) sync(ctx context.Context, p *pass) error {
	i := p.Object
	request := Request{Image: i}
	success := metal3.ReasonImageSuccess
	if i.Labels[v1beta1.InfraEnvLabel] != "" {
		if ok, err := c.fromInfraEnv(ctx, p, &request); !ok {
			return err
		}
		success = v1beta1.ReasonInfraEnvAvailable
	} else if err := c.chooseFormat(&request); err != nil {
		withdraw(i, true, metal3.ReasonConfigurationError, err.Error())
		return nil
	}
	secret, err := c.acquire(ctx, i)
	if class, _ := kube.ClassOf(err); apierrors.IsNotFound(err) || class == kube.ClassInvalid {
		withdraw(i, true, metal3.ReasonMissingNetworkData, "spec.networkDataName: "+err.Error())
		failing := time.Since(meta.FindStatusCondition(i.Status.Conditions, metal3.ConditionError).LastTransitionTime.Time)
		p.RecheckIn(min(failing+minRetry, maxRetry))
		return nil
	} else if err != nil {
		return err
	}
	request.NetworkData = secret.Data
	if done, err := c.recordInputs(ctx, p, request.Format, secret); !done {
		return err
	}
	if err := c.Images.Owners.Identify(ctx, i, p.Save); err != nil {
		return err
	}
	built, err := c.Provider.Build(ctx, request)
	switch class, _ := kube.ClassOf(err); {
	case class == kube.ClassWaiting:
		setCondition(i, metal3.ConditionReady, false, metal3.ReasonImageSuccess, err.Error())
		setCondition(i, metal3.ConditionError, false, metal3.ReasonImageSuccess, "")
		p.RecheckIn(notReadyRetry)
		return nil
	case class == kube.ClassInvalid:
		withdraw(i, true, metal3.ReasonImageBuildInvalid, err.Error())
		return nil
	case err != nil:
		return err
	}
	replaced := i.Status.ImageURL != "" && i.Status.ImageURL != built.ImageURL
	i.Status.ImageURL, i.Status.KernelURL, i.Status.ExtraKernelParams = built.ImageURL, built.KernelURL, built.KernelParameters
	setCondition(i, metal3.ConditionReady, true, success, strings.Join(append([]string{"The image is ready."}, built.Warnings...), " "))
	setCondition(i, metal3.ConditionError, false, success, "")
	if p.RecheckIn(built.Recheck); (replaced || owesReboot(i)) && request.InfraEnv != nil {
		metav1.SetMetaDataAnnotation(&i.ObjectMeta, rebootOwedAnnotation, "true")
		// The new URL must be there before the host boots again.
		if err := p.SaveStatus(ctx); err != nil {
			return err
		}
		if err := c.rebootHost(ctx, i); err != nil {
			return err
		}
		delete(i.Annotations, rebootOwedAnnotation)
	}
	return nil
}

func (c *Controller) chooseFormat(request *Request) error {
	i := request.Image
	if err := c.Provider.SupportsArchitecture(i); err != nil {
		return err
	}
	at := slices.IndexFunc(i.Spec.AcceptFormats, func(format metal3.ImageFormat) bool { return c.Provider.SupportsFormat(i, format) })
	if at < 0 {
		return fmt.Errorf("spec.acceptFormats is %q, and the base image has none of these forms; accept iso or initrd", i.Spec.AcceptFormats)
	}
	request.Format = i.Spec.AcceptFormats[at]
	return nil
}

// recordInputs replaces an image in steps of their own, so that consumers see
// it unready before it vanishes. It reports whether status has the inputs.
func (c *Controller) recordInputs(ctx context.Context, p *pass, format metal3.ImageFormat, secret *corev1.Secret) (bool, error) {
	i, status := p.Object, &p.Object.Status
	data, digest := metal3.SecretStatus{Name: secret.Name, Version: secret.ResourceVersion}, digestOf(secret)
	// A Secret's version also moves with its labels and owners, as at the end of a restore.
	sameData := status.NetworkData == data || status.NetworkData.Name == data.Name && i.Annotations[networkDigestAnnotation] == digest
	if status.Format == format && status.Architecture == i.Spec.Architecture && sameData {
		status.NetworkData = data
		noteDigest(i, digest)
		return true, nil
	}
	const message = "The inputs changed, and the image is being made."
	if meta.IsStatusConditionTrue(status.Conditions, metal3.ConditionReady) {
		setCondition(i, metal3.ConditionReady, false, metal3.ReasonImageSuccess, message)
		setCondition(i, metal3.ConditionError, false, metal3.ReasonImageSuccess, "")
		return false, nil
	}
	if old := status.NetworkData.Name; old != "" && old != data.Name {
		if err := c.disown(ctx, i, old); err != nil {
			return false, err
		}
	}
	if status.Format != "" {
		if err := c.discard(ctx, i); err != nil {
			return false, err
		}
	}
	status.Format, status.Architecture, status.NetworkData = format, i.Spec.Architecture, data
	noteDigest(i, digest)
	withdraw(i, false, metal3.ReasonImageSuccess, message)
	return false, nil
}

// digestOf is "" for the Secret of an image that names none.
func digestOf(secret *corev1.Secret) string {
	if secret.Name == "" {
		return ""
	}
	text, _ := json.Marshal(secret.Data) // Bytes always marshal.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

func noteDigest(i *image, digest string) {
	if delete(i.Annotations, networkDigestAnnotation); digest != "" {
		metav1.SetMetaDataAnnotation(&i.ObjectMeta, networkDigestAnnotation, digest)
	}
}

// discard also drops the image's ID, which revokes the token inside it.
func (c *Controller) discard(ctx context.Context, i *image) error {
	if err := c.Provider.Discard(ctx, i); err != nil {
		return err
	}
	delete(i.Annotations, v1alpha1.IDAnnotation)
	return nil
}

// acquire returns the network data, labelled and owned as Metal3 does it, so
// that Metal3 has no reason to write the Secret and change its version.
func (c *Controller) acquire(ctx context.Context, i *image) (*corev1.Secret, error) {
	if i.Spec.NetworkDataName == "" {
		return &corev1.Secret{}, nil
	}
	secret, err := c.Images.Inputs.Secret(ctx, client.ObjectKey{Namespace: i.Namespace, Name: i.Spec.NetworkDataName})
	if err != nil {
		return nil, err
	}
	owned := slices.ContainsFunc(secret.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == i.UID })
	if owned && secret.Labels[metal3.EnvironmentLabel] == "baremetal" {
		return secret, nil
	}
	before := secret.DeepCopy()
	metav1.SetMetaDataLabel(&secret.ObjectMeta, metal3.EnvironmentLabel, "baremetal")
	if !owned {
		secret.OwnerReferences = append(secret.OwnerReferences, metav1.OwnerReference{APIVersion: metal3.GroupVersion.String(), Kind: "PreprovisioningImage", Name: i.Name, UID: i.UID})
	}
	return secret, c.client.Patch(ctx, secret, kube.LockedPatch(before))
}

// disown keeps the garbage collector from taking a Secret that the image no longer uses.
func (c *Controller) disown(ctx context.Context, i *image, name string) error {
	secret := &corev1.Secret{}
	if err := c.live.Get(ctx, client.ObjectKey{Namespace: i.Namespace, Name: name}, secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	before := secret.DeepCopy()
	secret.OwnerReferences = slices.DeleteFunc(secret.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == i.UID })
	return c.client.Patch(ctx, secret, kube.LockedPatch(before))
}

func (c *Controller) finalize(ctx context.Context, p *pass) error {
	i := p.Object
	ours := func(name string) bool { return name == metal3.ImageFinalizer || name == metal3.EnrollingImageFinalizer }
	if slices.ContainsFunc(i.Finalizers, func(name string) bool { return !ours(name) }) {
		return kube.Waiting(0, "others still need the image")
	}
	if i.Labels[v1beta1.InfraEnvLabel] != "" {
		host, err := c.hostOf(ctx, i)
		if err != nil {
			return err
		}
		if host.mayStillClean() {
			return kube.Waiting(notReadyRetry, "the host boots the image to be cleaned")
		}
	}
	if err := c.Provider.Discard(ctx, i); err != nil {
		return err
	}
	i.Finalizers = slices.DeleteFunc(i.Finalizers, ours)
	return nil
}
