package hostimage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/usertext"
)

// coolDown lets a run of edits to an InfraEnv end before hosts are rebooted for it.
const coolDown = 5 * time.Second

// fromInfraEnv completes the request of an image that enrols its host. If it
// reports false, status says why there is no image.
func (c *Controller) fromInfraEnv(ctx context.Context, p *pass, request *Request) (bool, error) {
	i := p.Object
	controllerutil.AddFinalizer(i, metal3.EnrollingImageFinalizer)
	name := i.Labels[v1beta1.InfraEnvLabel]
	env := c.Images.Owners.InfraEnvs.Get(client.ObjectKey{Namespace: i.Namespace, Name: name})
	refuse := func(isError bool, reason, format string, args ...any) (bool, error) {
		withdraw(i, isError, reason, fmt.Sprintf(format, args...))
		i.Status.Format, i.Status.Architecture = "", ""
		return false, nil
	}
	request.Format, request.InfraEnv = metal3.FormatInitrd, env
	if slices.Contains(i.Spec.AcceptFormats, metal3.FormatISO) {
		request.Format = metal3.FormatISO
	}
	switch {
	case !slices.Contains(i.Spec.AcceptFormats, request.Format):
		return refuse(true, metal3.ReasonUnsupportedImageFormat, "spec.acceptFormats must hold iso or initrd")
	case env == nil || env.DeletionTimestamp != nil:
		return refuse(false, metal3.ReasonInfraEnvNotAvailable, "the InfraEnv %s does not exist or is being deleted; create it, or correct the label %s", name, v1beta1.InfraEnvLabel)
	case i.Spec.Architecture != "" && arch.Canonical(i.Spec.Architecture) != arch.Canonical(env.Spec.CPUArchitecture):
		return refuse(true, metal3.ReasonInfraEnvArchMismatch, "the host is %.64s and the InfraEnv %s is for %s; name another", i.Spec.Architecture, name, arch.Canonical(env.Spec.CPUArchitecture))
	}
	created := v1beta1.FindCondition(env.Status.Conditions, v1beta1.ConditionImageCreated)
	switch {
	case created != nil && created.Status == metav1.ConditionFalse && i.Annotations[v1alpha1.IDAnnotation] != "":
		// Its images expire as the InfraEnv's do, or their base could keep the next one from fitting.
		next, err := c.Images.Overlays.Prune(ctx, i, token.Claims{}, time.Now())
		if p.RecheckIn(next); err != nil {
			return false, err
		}
		fallthrough
	case created != nil && created.Status != metav1.ConditionTrue:
		return refuse(created.Reason == v1beta1.ReasonImageCreationError, created.Reason, "the InfraEnv %s: %s", name, created.Message)
	case env.Status.CreatedTime == nil:
		return refuse(false, metal3.ReasonWaitingForImage, "the InfraEnv %s has no image yet", name)
	}
	// Only a replacement waits, since a first image reboots nothing.
	if ready := meta.FindStatusCondition(i.Status.Conditions, metal3.ConditionReady); i.Status.ImageURL != "" && ready != nil {
		newer := ready.Reason == metal3.ReasonWaitingForCoolDown || env.Status.CreatedTime.After(ready.LastTransitionTime.Time)
		if left := coolDown - time.Since(env.Status.CreatedTime.Time); newer && left > 0 {
			setCondition(i, metal3.ConditionReady, false, metal3.ReasonWaitingForCoolDown, "The InfraEnv has just changed.")
			p.RecheckIn(left)
			return false, nil
		}
	}
	if ok, err := c.followID(ctx, p, env); !ok {
		return false, err
	}
	host, err := c.hostOf(ctx, i)
	request.Marks = append(usertext.List(i.Annotations[v1alpha1.PinnedMarksAnnotation]+","+i.Annotations[v1alpha1.CardsAnnotation]), host.bootMAC())
	if mac := host.bootMAC(); mac != "" && i.Annotations[v1alpha1.PinnedMACAnnotation] != mac {
		metav1.SetMetaDataAnnotation(&i.ObjectMeta, v1alpha1.PinnedMACAnnotation, mac)
		delete(i.Annotations, v1alpha1.PinnedHostAnnotation)
	}
	return err == nil, err
}

// followID gives up the image's ID once its InfraEnv has another. It reports false until that is certain.
func (c *Controller) followID(ctx context.Context, p *pass, env *v1beta1.InfraEnv) (bool, error) {
	i, id := p.Object, env.Annotations[v1alpha1.IDAnnotation]
	if id == "" || i.Annotations[v1alpha1.InfraEnvIDAnnotation] == id {
		return id != "", nil
	}
	// A restore may have brought the image to the cache before its InfraEnv, and its URL is still mounted.
	live := &v1beta1.InfraEnv{}
	if err := c.live.Get(ctx, client.ObjectKeyFromObject(env), live); err != nil || live.Annotations[v1alpha1.IDAnnotation] != id {
		return false, client.IgnoreNotFound(err)
	}
	if overlay.Outlived(i, env) {
		delete(i.Annotations, v1alpha1.IDAnnotation)
	}
	metav1.SetMetaDataAnnotation(&i.ObjectMeta, v1alpha1.InfraEnvIDAnnotation, id)
	return true, nil
}
