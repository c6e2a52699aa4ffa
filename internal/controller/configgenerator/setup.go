// Package configgenerator is the controller of OpenStackConfigGenerators.
//
// Git is the record of what is done: a version is finished when its branch exists. So a pass
// may start from any point, and all else is derived from the inputs and the repository.
package configgenerator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/templatetree"
)

// Name is for --controllers.
const Name = "openstackconfiggenerator"

// Settings are the operator's.
type Settings struct {
	// Templates is the folder of the base tree: on this machine, or in the image.
	Templates string
	// Image runs generators that name none as Jobs.
	Image string
	// Python is the interpreter that has Heat. Empty means to look for it.
	Python        string
	APIServiceIP  string
	AllowLocalGit bool
}

type (
	generator = ospv1.OpenStackConfigGenerator
	pass      = kube.Pass[*generator]
)

type reconciler struct {
	Settings
	cached, live client.Client
	inputs       *kube.Inputs
	log          *slog.Logger
	// scratch holds the temporary folders of runs and fetches.
	scratch  string
	children *children
	hasJobs  bool
	// treeDigest spares each poll the reading of the base tree.
	treeDigest templatetree.DigestCache
	// memories maps a generator's key to its *memory.
	memories sync.Map
}

// memory is what a restart may forget. Only a generator's own pass touches it.
type memory struct {
	// failure is the last run's, and unmirrored the last mirror's.
	failure, unmirrored failure
	// foreign has each branch that is not a version, so that it is not fetched again.
	foreign map[string]foreignBranch
}

func (r *reconciler) memoryOf(g *generator) *memory {
	known, _ := r.memories.LoadOrStore(client.ObjectKeyFromObject(g), &memory{})
	return known.(*memory)
}

// Setup adds the controller. Live reads past the cache.
func Setup(ctx context.Context, mgr manager.Manager, live client.Client, settings Settings, dataDir string, log *slog.Logger) error {
	scratch, err := filepath.Abs(filepath.Join(dataDir, "openstack"))
	if err != nil {
		return err
	}
	if err := removeLeftovers(scratch); err != nil {
		log.Warn("cannot remove what earlier runs left", "error", err)
	}
	generators, err := kube.NewIndex(ctx, mgr.GetCache(), &generator{}, Name, func(g *generator) []string { return []string{g.Namespace} })
	if err != nil {
		return err
	}
	_, err = mgr.GetRESTMapper().RESTMapping(schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"})
	if err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	var waker kube.Waker
	r := &reconciler{
		Settings: settings, cached: mgr.GetClient(), live: live, inputs: kube.NewInputs(mgr.GetClient(), live), log: log,
		scratch: scratch, children: newChildren(&waker), hasJobs: err == nil,
	}
	frame := &kube.Frame[*generator]{Client: r.cached, Sync: r.sync, Gone: func(key client.ObjectKey) {
		r.children.stop(key)
		r.memories.Delete(key)
	}}
	wake := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		return kube.Requests(slices.DeleteFunc(generators.Find(changed.GetNamespace()), func(g *generator) bool { return !r.concerns(ctx, g, changed) }))
	})
	// Several at once, so that a repository that does not answer stalls no other generator.
	build := builder.ControllerManagedBy(mgr).Named(Name).For(&generator{}).WatchesRawSource(&waker).WithOptions(controller.Options{MaxConcurrentReconciles: 4})
	for _, kind := range append(kube.OvercloudKinds(), &corev1.ConfigMap{}, &corev1.Secret{}, &ospv1.OpenStackEphemeralHeat{}, &ospv1.OpenStackBackupRequest{}) {
		build = build.Watches(kind, wake)
	}
	return errors.Join(build.Complete(frame), mgr.Add(r.children))
}

// concerns reports whether a generator reads an object of its namespace.
func (r *reconciler) concerns(ctx context.Context, g *generator, changed client.Object) bool {
	switch name := changed.GetName(); changed.(type) {
	case *corev1.Secret:
		return name == g.Spec.GitSecret || name == ospv1.PasswordsSecret
	case *corev1.ConfigMap:
		var planes ospv1.OpenStackControlPlaneList
		err := r.cached.List(ctx, &planes, client.InNamespace(g.Namespace), client.UnsafeDisableDeepCopy)
		return slices.Contains([]string{g.Spec.HeatEnvConfigMap, g.Spec.TarballConfigMap, g.Spec.Debug.TripleoDeployConfigOverride, renderedName(g)}, name) ||
			err != nil || slices.ContainsFunc(planes.Items, func(plane ospv1.OpenStackControlPlane) bool { return plane.Spec.CAConfigMap == name })
	case *ospv1.OpenStackEphemeralHeat:
		return name == g.Name
	}
	return true
}

// imageOf returns the image of a generator's Job, or nothing if it runs as a child process.
func (r *reconciler) imageOf(g *generator) string {
	if !r.hasJobs {
		return ""
	}
	return cmp.Or(g.Spec.ImageURL, r.Image)
}
