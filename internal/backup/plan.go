package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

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

var infraEnvKind = v1beta1.GroupVersion.WithKind("InfraEnv")

// Restore is a backup that has been held against a hub. Making one changes nothing.
type Restore struct {
	// Warnings are sentences on what will not carry over.
	Warnings []string
	// Cautions are sentences on what the restored hub will do to machines.
	Cautions []string
	// Keys are the IDs of the keys that will come back. Nothing tells one that was retired from one that was lost.
	Keys []string
	// OldSigner and NewSigner are the IDs of the key that signs, if the restore changes which does.
	OldSigner, NewSigner string
	// NewURLs is set if images come back under another key than the backup's.
	NewURLs bool
	// Unused are the InfraEnvs of a new hub that give way to the backup's.
	Unused []*Object
	// Missing objects will be made, and Present ones are left as they are.
	Missing, Present []*Object
	// Overtaken are the missing objects that Apply found there after all, and left.
	Overtaken []*Object

	mu     sync.Mutex
	backup *Backup
	client client.Client
	hub    Hub
	// silenced are the BareMetalHosts that come back without their binding.
	silenced []*Object
	// promoted is the backup's active key, if that is to sign whatever its age.
	promoted string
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
	if err := r.divide(ctx, found); err != nil {
		return nil, err
	}
	r.compareHubs()
	if err := errors.Join(r.checkDeletions(found), r.checkPause(ctx), r.checkMachines(ctx)); err != nil {
		return nil, err
	}
	return r, r.chooseSigner(ctx)
}

func (r *Restore) isKey(o *Object) bool {
	return o.Namespace == r.hub.Namespace && o.Labels[keyring.Label] != ""
}

// divide sorts the backup's objects into Missing and Present.
func (r *Restore) divide(ctx context.Context, found inventory) error {
	sameHub := slices.ContainsFunc(r.backup.Objects, func(o *Object) bool { return r.isKey(o) && found[idOf(o)] != nil })
	for _, o := range r.backup.Objects {
		existing, id := found[idOf(o)], o.Annotations[v1alpha1.IDAnnotation]
		// One that has only a new ID had its URLs revoked.
		namesake := existing != nil && o.Kind == infraEnvKind.Kind && existing.UID != o.UID && existing.Annotations[v1alpha1.IDAnnotation] != id
		if namesake && !sameHub {
			if err := r.checkUnused(ctx, o); err != nil {
				return err
			}
			r.Unused, existing = append(r.Unused, o), nil
		} else if namesake && id != "" {
			r.warn("The %s was made anew after the backup, or has a new ID. It stays, so the backup's URLs of it do not work.", o)
		}
		if existing != nil {
			r.Present = append(r.Present, o)
			continue
		}
		if r.isKey(o) {
			r.Keys = append(r.Keys, o.Labels[keyring.Label])
		}
		if r.Missing = append(r.Missing, o); o.DeletionTimestamp != nil {
			r.warn("The %s was being deleted. It comes back; delete it again if that is still wanted.", o)
		}
	}
	rank := func(o *Object) uint { return uint(slices.Index(order, o.Kind)) } // Absent wraps to the largest.
	slices.SortStableFunc(r.Missing, func(a, b *Object) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind)) })
	return nil
}

// inventory holds objects of the hub.
type inventory map[objectID]*metav1.PartialObjectMetadata

type objectID struct {
	schema.GroupKind
	client.ObjectKey
}

func idOf(o *Object) objectID {
	return objectID{o.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(o)}
}

// survey returns the hub's objects of the backup's kinds.
func (r *Restore) survey(ctx context.Context) (inventory, error) {
	found, seen := inventory{}, map[schema.GroupVersionKind]bool{}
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
