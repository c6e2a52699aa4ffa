package overlay

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/token"
)

// Identify gives an object a random ID if it has none, and returns once its
// tokens work on this replica. The ID survives a restore, which a UID does not,
// and a new object of the same name has another.
func (o *Owners) Identify(ctx context.Context, owner client.Object, save func(context.Context) error) error {
	annotations := owner.GetAnnotations()
	if annotations[v1alpha1.IDAnnotation] != "" {
		return nil
	}
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[v1alpha1.IDAnnotation] = strings.ToLower(rand.Text())
	owner.SetAnnotations(annotations)
	if err := save(ctx); err != nil {
		return err
	}
	term := HandleOf(owner).String()
	return awaitCache(ctx, func() bool { return len(o.InfraEnvs.Find(term))+len(o.HostImages.Find(term)) > 0 })
}

func awaitCache(ctx context.Context, shows func() bool) error {
	return wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, cacheWait, true, func(context.Context) (bool, error) { return shows(), nil })
}

// HandleOf stands for an InfraEnv or a PreprovisioningImage in its tokens.
func HandleOf(owner client.Object) token.Handle {
	return token.HandleOf([]byte(placeOf(owner)), []byte(owner.GetAnnotations()[v1alpha1.IDAnnotation]))
}

// placeOf is the same for every object that has had this kind and name.
func placeOf(owner client.Object) string {
	kind := "InfraEnv"
	if _, perHost := owner.(*metal3.PreprovisioningImage); perHost {
		kind = "PreprovisioningImage"
	}
	return token.HandleOf([]byte(kind), []byte(owner.GetNamespace()), []byte(owner.GetName())).String()
}

// Owners finds the objects that tokens stand for, in the cache.
type Owners struct {
	InfraEnvs  *kube.Index[*v1beta1.InfraEnv]
	HostImages *kube.Index[*metal3.PreprovisioningImage]
}

// NewOwners indexes both kinds.
func NewOwners(ctx context.Context, informers cache.Informers) (*Owners, error) {
	envs, err := kube.NewIndex(ctx, informers, &v1beta1.InfraEnv{}, "owner", handleTerm)
	if err != nil {
		return nil, err
	}
	images, err := kube.NewIndex(ctx, informers, &metal3.PreprovisioningImage{}, "owner", handleTerm)
	return &Owners{InfraEnvs: envs, HostImages: images}, err
}

func handleTerm[T client.Object](owner T) []string {
	if owner.GetAnnotations()[v1alpha1.IDAnnotation] == "" {
		return nil
	}
	return []string{HandleOf(owner).String(), placeOf(owner)}
}

// Owner is whose a token is. Its objects are shared, and must not be changed.
type Owner struct {
	// InfraEnv is where hosts enrol. It is nil for a host's image that names none.
	InfraEnv *v1beta1.InfraEnv
	// HostImage is nil for an InfraEnv's own image.
	HostImage *metal3.PreprovisioningImage
}

// Namespace is the owner's.
func (o Owner) Namespace() string {
	if o.HostImage != nil {
		return o.HostImage.Namespace
	}
	return o.InfraEnv.Namespace
}

// Find returns false if the handle has been revoked.
func (o *Owners) Find(handle token.Handle) (Owner, bool) {
	term := handle.String()
	if envs := o.InfraEnvs.Find(term); len(envs) > 0 {
		return Owner{InfraEnv: envs[0]}, envs[0].DeletionTimestamp == nil
	}
	// A host's image lives on during deletion, since Metal3 boots it to clean the host.
	images := o.HostImages.Find(term)
	if len(images) == 0 {
		return Owner{}, false
	}
	owner := Owner{HostImage: images[0]}
	name := owner.HostImage.Labels[v1beta1.InfraEnvLabel]
	if name == "" {
		return owner, true
	}
	owner.InfraEnv = o.InfraEnvs.Get(client.ObjectKey{Namespace: owner.HostImage.Namespace, Name: name})
	return owner, owner.InfraEnv != nil && owner.InfraEnv.DeletionTimestamp == nil && !Outlived(owner.HostImage, owner.InfraEnv)
}

// Outlived reports whether a host's image was made under an ID that its InfraEnv no longer has.
func Outlived(image *metal3.PreprovisioningImage, env *v1beta1.InfraEnv) bool {
	noted := image.Annotations[v1alpha1.InfraEnvIDAnnotation]
	return noted != "" && noted != env.Annotations[v1alpha1.IDAnnotation]
}

// InfraEnvsOf returns the InfraEnv whose image a Secret holds, if it holds one.
func (o *Owners) InfraEnvsOf(secret client.Object) []*v1beta1.InfraEnv {
	return o.InfraEnvs.Find(secret.GetLabels()[PlaceLabel])
}

// HostImagesOf is InfraEnvsOf for PreprovisioningImages.
func (o *Owners) HostImagesOf(secret client.Object) []*metal3.PreprovisioningImage {
	return o.HostImages.Find(secret.GetLabels()[PlaceLabel])
}
