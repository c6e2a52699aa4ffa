package backup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/keyring"
)

// order puts each record before whatever would make a fresh one in its place, as the
// hub's controllers run during a restore. Kinds that are not named come last.
var order = strings.Fields(`Namespace Secret ConfigMap BaseImage ClusterImageSet InstallProfile NMStateConfig AgentClassification
	AgentClusterInstall ClusterDeployment Agent InfraEnv PreprovisioningImage BareMetalHost
	OpenStackNet OpenStackMACAddress OpenStackIPSet OpenStackNetConfig OpenStackVMSet OpenStackBaremetalSet OpenStackControlPlane OpenStackConfigVersion`)

// hubOwned are the prefixes of the names that a hub looks for in its own namespace.
var hubOwned = []string{keyring.NamePrefix, brakes.ConfigMap}

// Restore is a backup that has been held against a hub. Making one changes nothing.
type Restore struct {
	// Warnings are sentences on what will not carry over.
	Warnings []string
	// Keys are the IDs of the keys that will come back. Nothing tells one that was retired from one that was lost.
	Keys []string
	// Missing objects will be made, and Present ones are left as they are.
	Missing, Present []*Object

	backup *Backup
	client client.Client
	hub    Hub
	// unused are the InfraEnvs of a new hub that give way to the backup's.
	unused []*Object
	// signer is the backup's active key, if the hub has made no image that is to be kept.
	signer string
}

// Plan finds out what restoring a backup onto the hub in a namespace would do.
func Plan(ctx context.Context, c client.Client, b *Backup, namespace string) (*Restore, error) {
	hub, err := Describe(ctx, c, namespace)
	if err != nil {
		return nil, err
	}
	r := &Restore{backup: b, client: c, hub: hub}
	for _, o := range b.Objects {
		if o.Namespace == b.Header.Hub.Namespace && slices.ContainsFunc(hubOwned, func(prefix string) bool { return strings.HasPrefix(o.Name, prefix) }) {
			o.Namespace = namespace
		}
	}
	found, err := r.survey(ctx)
	if err != nil {
		return nil, err
	}
	isKey := func(o *Object) bool { return o.Namespace == namespace && o.Labels[keyring.Label] != "" }
	sameHub := slices.ContainsFunc(b.Objects, func(o *Object) bool { return isKey(o) && found[idOf(o)] != nil })
	for _, o := range b.Objects {
		existing := found[idOf(o)]
		if existing != nil && !sameHub && o.Kind == "InfraEnv" && existing.Annotations[v1alpha1.IDAnnotation] != o.Annotations[v1alpha1.IDAnnotation] {
			if err := r.checkUnused(ctx, o); err != nil {
				return nil, err
			}
			r.unused, existing = append(r.unused, o), nil
			delete(found, idOf(o))
		}
		if existing != nil {
			r.Present = append(r.Present, o)
			continue
		}
		if isKey(o) {
			r.Keys = append(r.Keys, o.Labels[keyring.Label])
		}
		if r.Missing = append(r.Missing, o); o.DeletionTimestamp != nil {
			r.warn("The %s was being deleted. It comes back; delete it again if that is still wanted.", o)
		}
	}
	rank := func(o *Object) uint { return uint(slices.Index(order, o.Kind)) } // Absent wraps to the largest.
	slices.SortStableFunc(r.Missing, func(a, b *Object) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind)) })
	r.compareHubs()
	for id := range found {
		if id.Kind == "InfraEnv" || id.Kind == "PreprovisioningImage" {
			return r, nil
		}
	}
	return r, r.chooseSigner(isKey)
}

type objectID struct {
	schema.GroupKind
	client.ObjectKey
}

func idOf(o *Object) objectID {
	return objectID{o.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(o)}
}

// survey returns the hub's objects of the backup's kinds.
func (r *Restore) survey(ctx context.Context) (map[objectID]*metav1.PartialObjectMetadata, error) {
	found, seen := map[objectID]*metav1.PartialObjectMetadata{}, map[schema.GroupVersionKind]bool{}
	for _, o := range r.backup.Objects {
		kind := o.GroupVersionKind()
		if seen[kind] {
			continue
		}
		seen[kind] = true
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := r.client.List(ctx, list); meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("the backup holds the %s, and this hub does not serve %s; upgrade it to Rackwake %.40q or later", o, o.APIVersion, r.backup.Header.Release)
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the objects of the kind %s: %w", kind.Kind, err)
		}
		for i := range list.Items {
			found[objectID{kind.GroupKind(), client.ObjectKeyFromObject(&list.Items[i])}] = &list.Items[i]
		}
	}
	return found, nil
}

func (r *Restore) checkUnused(ctx context.Context, env *Object) error {
	var agents v1beta1.AgentList
	if err := r.client.List(ctx, &agents, client.InNamespace(env.Namespace), client.MatchingLabels{v1beta1.InfraEnvLabel: env.Name}, client.Limit(1)); err != nil {
		return err
	}
	if len(agents.Items) > 0 {
		return fmt.Errorf("this hub has another %s, with hosts of its own; delete it, or restore onto a new hub", env)
	}
	return nil
}

func (r *Restore) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Restore) compareHubs() {
	was, is := r.backup.Header.Hub, r.hub
	if was.URL != is.URL {
		r.warn("Booted hosts call %s, and this hub is %s. They come back only if it answers there too; see --advertise.", was.URL, is.URL)
	} else if was.BootURL != is.BootURL {
		r.warn("Images are mounted from %s, and this hub serves them from %s; see --http-listen.", was.BootURL, is.BootURL)
	}
	for _, digest := range was.BuiltIn {
		if !slices.Contains(is.BuiltIn, digest) {
			r.warn("This hub's built-in image is not the one with the SHA-256 %s. Images get new URLs, and mounted ones work only if the hub has that file too.", digest)
		}
	}
}

// chooseSigner keeps the backup's URLs even where the hub's own key is the older one.
func (r *Restore) chooseSigner(isKey func(*Object) bool) error {
	var secrets []corev1.Secret
	for _, o := range r.backup.Objects {
		if isKey(o) {
			var secret corev1.Secret
			if err := o.into(&secret); err != nil {
				return err
			}
			secrets = append(secrets, secret)
		}
	}
	if keys := keyring.Sorted(secrets); len(keys) > 0 {
		r.signer = keys[0].ID()
	}
	return nil
}
