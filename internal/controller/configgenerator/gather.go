package configgenerator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/runinputs"
	"github.com/rackwake/rackwake/internal/tripleo"
)

const reasonInteractive = "Interactive"

// work is what one pass knows of the run that the inputs ask for.
type work struct {
	request  *generate.Request
	warnings []string
	// hash names the version. Key also covers the settings that shape only the run.
	hash, key string
	image     string
	objects   overcloud.Objects

	repository *gitrepo.Repository
	gitSecret  *corev1.Secret
}

func (r *reconciler) gather(ctx context.Context, g *generator) (*work, *state) {
	objects, err := kube.ListOvercloud(ctx, r.cached, g.Namespace)
	if err != nil {
		return nil, trouble(ospv1.ReasonCtlPlaneNotFound, err)
	}
	if halt := awaitControlPlane(g, objects); halt != nil {
		return nil, halt
	}
	w, sources := &work{objects: objects, image: r.imageOf(g)}, &runinputs.Sources{Generator: g, Objects: objects}
	if halt := r.readConfigMaps(ctx, sources); halt != nil {
		return nil, halt
	}
	if halt := r.readCluster(ctx, sources); halt != nil {
		return nil, halt
	}
	passwords, err := r.inputs.Secret(ctx, client.ObjectKey{Namespace: g.Namespace, Name: ospv1.PasswordsSecret})
	if err != nil {
		return nil, unread(ospv1.ReasonSecretMissing, "an OpenStackControlPlane makes the passwords", err)
	}
	if sources.Passwords = passwords.Data[ospv1.PasswordsKey]; len(sources.Passwords) == 0 {
		return nil, at(ospv1.StateWaiting, ospv1.ReasonSecretMissing, "the Secret %s has no key %s yet", ospv1.PasswordsSecret, ospv1.PasswordsKey)
	}
	// This holds even under skipWaiting, since the templates' defaults would replace the lost ones.
	if plane, _ := objects.ControlPlane(); plane != nil {
		if problem := overcloud.LostPasswords(plane, sources.Passwords); problem != nil {
			return nil, at(ospv1.StateWaiting, ospv1.ReasonSecretMissing, "%s", problem.Message)
		}
	}
	if w.gitSecret, err = r.inputs.Secret(ctx, client.ObjectKey{Namespace: g.Namespace, Name: g.Spec.GitSecret}); err != nil {
		return nil, unread(ospv1.ReasonSecretMissing, "gitSecret", err)
	}
	sources.Git = w.gitSecret.Data
	if w.request, w.warnings, err = sources.Request(); err != nil {
		return nil, unrendered(err)
	}
	// The rendered files are of use even where nothing can be run.
	if halt := r.storeRendered(ctx, g, w); halt != nil {
		return nil, halt
	}
	if w.repository, err = gitrepo.Open(w.request.Remote, r.AllowLocalGit); err != nil {
		return nil, at(ospv1.StateError, ospv1.ReasonGitSyncError, "the Secret %s: %v", g.Spec.GitSecret, err)
	}
	if w.image != "" {
		w.request.Templates = fmt.Sprintf("image %s %s", w.image, r.jobTemplates())
	} else if w.request.Templates, err = generate.IdentifyTemplates(r.Templates, &r.treeDigest); err != nil {
		if r.hasJobs && r.Templates == "" {
			err = fmt.Errorf("%w, or name the image of a Job with --openstack-image or spec.imageURL", err)
		}
		return nil, at(ospv1.StateError, ospv1.ReasonConfigMapHashError, "%v", err)
	}
	w.hash = w.request.Hash()
	// Pinning a host key is the run's own doing, and must not cancel it.
	remote := w.request.Remote
	remote.KnownHosts = ""
	settings, _ := json.Marshal(g.Spec.EphemeralHeatSettings) // An API type always marshals.
	w.key = digest(fmt.Sprintf("%s %s %t %q", w.hash, settings, g.Spec.Interactive, remote))
	return w, nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// unread is the state after an error of kube.Inputs.
func unread(reason, namedBy string, err error) *state {
	switch class, retry := kube.ClassOf(err); class {
	case kube.ClassWaiting:
		return at(ospv1.StateWaiting, reason, "%v (%s)", err, namedBy).retryIn(retry)
	case kube.ClassInvalid:
		return at(ospv1.StateError, reason, "%s: %v", namedBy, err)
	}
	return trouble(ospv1.ReasonConfigGeneratorInputLabelError, err)
}

func unrendered(err error) *state {
	halt := at(ospv1.StateError, ospv1.ReasonRenderEnvFilesError, "%v", err)
	if known, ok := errors.AsType[*tripleo.Error](err); ok {
		if halt.reason = known.Reason; known.Waiting {
			halt.kind = ospv1.StateWaiting
		}
	}
	return halt
}

func awaitControlPlane(g *generator, objects overcloud.Objects) *state {
	plane, err := objects.ControlPlane()
	switch {
	case err != nil:
		return at(ospv1.StateError, ospv1.ReasonCtlPlaneNotFound, "%v", err)
	case plane == nil && !g.Spec.Debug.SkipWaiting:
		return at(ospv1.StateError, ospv1.ReasonCtlPlaneNotFound, "the namespace %s has no OpenStackControlPlane; create one", g.Namespace)
	}
	if _, err := tripleo.ReleaseOf(g.Spec, objects); err != nil {
		return unrendered(err)
	}
	if g.Spec.Debug.SkipWaiting {
		return nil
	}
	switch progress := plane.Status.ProvisioningStatus; progress.State {
	case ospv1.StateProvisioned:
		return nil
	case ospv1.StateError:
		return at(ospv1.StateError, ospv1.ReasonRenderEnvFilesError, "%s", unready(plane, progress.Progress))
	default:
		return at(ospv1.StateWaiting, ospv1.ReasonConfigMapNotFound, "%s", unready(plane, progress.Progress))
	}
}

func awaitNodes(g *generator, objects overcloud.Objects) (halt *state) {
	await := func(set overcloud.Object, role string, count int, progress ospv1.Progress) {
		switch {
		case halt != nil || g.Spec.Debug.SkipWaiting || !tripleo.Includes(g.Spec, role):
		case progress.State != ospv1.StateProvisioned && progress.State != ospv1.StateEmpty:
			halt = at(ospv1.StateInitializing, ospv1.ReasonWaitingNodesProvisioned, "%s", unready(set, progress))
		case progress.ReadyCount < count: // The state is from before the count was raised.
			halt = at(ospv1.StateInitializing, ospv1.ReasonWaitingNodesProvisioned, "%s is not provisioned: %d of its %d hosts are ready", overcloud.ID(set), progress.ReadyCount, count)
		}
	}
	for i, set := range objects.VMSets {
		await(&objects.VMSets[i], set.Spec.RoleName, set.Spec.VMCount, set.Status.ProvisioningStatus)
	}
	for i, set := range objects.BaremetalSets {
		await(&objects.BaremetalSets[i], set.Spec.RoleName, set.Spec.Count, set.Status.ProvisioningStatus)
	}
	return halt
}

func unready(object overcloud.Object, progress ospv1.Progress) string {
	return fmt.Sprintf("%s is not provisioned: %s", overcloud.ID(object), cmp.Or(progress.Reason, progress.State, "it has no status yet"))
}

func (r *reconciler) readConfigMaps(ctx context.Context, sources *runinputs.Sources) *state {
	for _, reference := range sources.References() {
		configMap, err := r.inputs.ConfigMap(ctx, client.ObjectKey{Namespace: sources.Generator.Namespace, Name: reference.Name})
		if err != nil && reference.Into == &sources.CA {
			return unread(ospv1.ReasonCAConfigMapMissing, reference.Field, err)
		} else if err != nil {
			return unread(ospv1.ReasonConfigMapNotFound, reference.Field, err)
		}
		*reference.Into = configMap
		if _, labelled := configMap.Labels[ospv1.GeneratorInputLabel]; !labelled && (reference.Into == &sources.Environments || reference.Into == &sources.Tarballs) {
			patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, ospv1.GeneratorInputLabel)
			if err := r.live.Patch(ctx, configMap, client.RawPatch(types.MergePatchType, patch)); err != nil {
				return trouble(ospv1.ReasonConfigGeneratorInputLabelError, err)
			}
		}
	}
	return nil
}

// readCluster finds what fencing needs. A kind that is not served has no objects.
func (r *reconciler) readCluster(ctx context.Context, sources *runinputs.Sources) *state {
	list := func(into client.ObjectList, options ...client.ListOption) error {
		if err := r.live.List(ctx, into, options...); !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	}
	var services corev1.ServiceList
	if err := list(&services, client.InNamespace("default"), client.MatchingLabels{"component": "apiserver", "provider": "kubernetes"}); err != nil {
		return trouble(ospv1.ReasonClusterServiceIPError, err)
	}
	if sources.APIServiceIP = r.APIServiceIP; len(services.Items) > 0 {
		sources.APIServiceIP = services.Items[0].Spec.ClusterIP
	}
	if !sources.Generator.Spec.EnableFencing {
		return nil
	}
	instances := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "kubevirt.io/v1", "kind": "VirtualMachineInstanceList"}}
	if err := list(instances, client.InNamespace(sources.Generator.Namespace), client.HasLabels{ospv1.OwnerNameLabel}); err != nil {
		return trouble(ospv1.ReasonVMInstanceListError, err)
	}
	for _, item := range instances.Items {
		instance := tripleo.Instance{Name: item.GetName(), Namespace: item.GetNamespace(), Set: strings.ToLower(item.GetLabels()[ospv1.OwnerNameLabel])}
		// A machine that is starting has no interfaces.
		if interfaces, _, _ := unstructured.NestedSlice(item.Object, "status", "interfaces"); len(interfaces) > 0 {
			fields, _ := interfaces[0].(map[string]any)
			instance.MAC, _ = fields["mac"].(string)
		}
		sources.Instances = append(sources.Instances, instance)
	}
	return nil
}
