package hyperconverged

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged/stack"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/spoke"
)

// Preview returns what the controller would do after "kubectl apply" of a manifest. It only reads, and makes dry runs.
func Preview(ctx context.Context, hub *rest.Config, manifest *operand.Manifest, settings operand.Settings) (*operand.Plan, []stack.Change, error) {
	reader, err := client.New(hub, client.Options{Scheme: kube.NewScheme()})
	if err != nil {
		return nil, nil, err
	}
	object, err := asApplied(ctx, reader, manifest)
	if err != nil {
		return nil, nil, err
	}
	model, err := operand.Fold(object)
	if err := errors.Join(err, checkUnmoved(object)); err != nil {
		return nil, nil, err
	}
	config, domain := hub, ""
	if key := clusterOf(object); key.Name != "" {
		if config, domain, err = remoteConfig(ctx, reader, key); err != nil {
			return nil, nil, fmt.Errorf("cannot reach the cluster %s: %w", key, err)
		}
	}
	resources, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	target := stack.NewTarget(ctx, resources, stack.Direct, func() {})
	defer target.Close()
	cluster, err := target.Survey(ctx, model)
	if err != nil {
		return nil, nil, err
	}
	cluster.BaseDomain = cmp.Or(cluster.BaseDomain, domain)
	plan, err := operand.Render(model, cluster, settings)
	if err != nil {
		return nil, nil, err
	}
	live := make([]*unstructured.Unstructured, len(plan.Operands))
	for i, wanted := range plan.Operands {
		if live[i], err = target.Read(ctx, wanted.Place); err != nil {
			return nil, nil, err
		}
	}
	if err := checkUnclaimed(ctx, reader, target, model.Identity, live); err != nil {
		return nil, nil, err
	}
	changes := make([]stack.Change, len(plan.Operands))
	for i, wanted := range plan.Operands {
		// A dry run fails in a namespace that is yet to be made.
		canTry := wanted.Namespace == "" || cluster.Namespaces[wanted.Namespace]
		wanted.Patched = wanted.Patched && canTry
		if changes[i], err = target.Compare(ctx, wanted, live[i], stack.Owner(object, wanted.Place)); target.RefusesPatch(ctx, changes[i], err) {
			return nil, nil, operand.BadPatch(wanted.Kind, err)
		} else if err == nil && canTry {
			// That may be a policy's no, or only a right that this user lacks.
			if changes[i], err = target.TryCreate(ctx, changes[i]); apierrors.IsForbidden(err) {
				plan.Warnings, err = append(plan.Warnings, "A dry run was refused: "+err.Error()), nil
			}
		}
		if err != nil {
			return nil, nil, err
		}
		if isHeld(live[i]) {
			plan.Warnings = append(plan.Warnings, "An upgrade is under way, and the spec of "+wanted.String()+" changes only after it")
		}
	}
	return plan, changes, nil
}

// asApplied merges a manifest into the stored object, and fails if the result would not be active.
func asApplied(ctx context.Context, reader client.Reader, manifest *operand.Manifest) (*hcov1.HyperConverged, error) {
	all, err := listAll(ctx, reader)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	object := manifest.DeepCopy()
	object.CreationTimestamp, object.UID = metav1.Now(), ""
	for _, stored := range all {
		if client.ObjectKeyFromObject(stored) == client.ObjectKeyFromObject(manifest) {
			if stored.DeletionTimestamp != nil {
				return nil, fmt.Errorf("%s is being deleted, so its operands no longer follow its spec", client.ObjectKeyFromObject(stored))
			}
			if object, err = merge(stored, manifest); err != nil {
				return nil, fmt.Errorf("cannot merge the manifest into the stored object: %w", err)
			}
		}
	}
	return object, checkActive(object, all)
}

// merge does as kubectl does: what others set stays, and what the last apply set and this one does not, goes.
func merge(stored *hcov1.HyperConverged, manifest *operand.Manifest) (*hcov1.HyperConverged, error) {
	current, currentErr := json.Marshal(stored)
	// kubectl always sends annotations, so leaving them out of a manifest does not remove all.
	next, nextErr := jsonpatch.MergePatch(manifest.JSON, fmt.Appendf(nil,
		`{"metadata": {"namespace": %q, "annotations": {%q: ""}}}`, stored.Namespace, corev1.LastAppliedConfigAnnotation))
	if err := errors.Join(currentErr, nextErr); err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(stored.Annotations[corev1.LastAppliedConfigAnnotation]), next, current)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(current, patch)
	if err != nil {
		return nil, err
	}
	object := &hcov1.HyperConverged{}
	err = kubejson.Unmarshal(merged, object)
	object.CreationTimestamp, object.UID, object.Status = stored.CreationTimestamp, stored.UID, stored.Status
	return object, err
}

func remoteConfig(ctx context.Context, reader client.Reader, key client.ObjectKey) (config *rest.Config, domain string, err error) {
	deployment, secret := &hivev1.ClusterDeployment{}, &corev1.Secret{}
	if err := reader.Get(ctx, key, deployment); err != nil {
		return nil, "", err
	}
	if err := reader.Get(ctx, spoke.KubeconfigSecret(deployment), secret); err != nil {
		return nil, "", err
	}
	if config, err = spoke.ParseKubeconfig(secret.Data["kubeconfig"]); err != nil {
		return nil, "", fmt.Errorf("the kubeconfig in the Secret %s cannot be used: %w", secret.Name, err)
	}
	config.QPS = -1
	return config, stack.Domain(deployment), nil
}
