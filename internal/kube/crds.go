package kube

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/coreos/go-semver/semver"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/api/crds"
	"github.com/rackwake/rackwake/internal/version"
)

// digestAnnotation marks a CRD as ours, and says which text it was made from.
const digestAnnotation = "rackwake.dev/crd-digest"

// releaseAnnotation says which release wrote that text.
const releaseAnnotation = "rackwake.dev/crd-release"

// versionsAnnotation is a digest of spec.versions. "kubectl apply" of someone else's CRD replaces those, and keeps our annotations.
const versionsAnnotation = "rackwake.dev/crd-versions"

const servedTimeout = 2 * time.Minute

// CRDs returns our definitions, marked as ours.
func CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	documents, err := crds.Documents()
	if err != nil {
		return nil, err
	}
	definitions := make([]*apiextensionsv1.CustomResourceDefinition, len(documents))
	for i, document := range documents {
		definitions[i] = &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.UnmarshalStrict(document, definitions[i]); err != nil {
			return nil, err
		}
		versions, err := versionsDigest(definitions[i])
		if err != nil {
			return nil, err
		}
		definitions[i].Annotations = map[string]string{digestAnnotation: shortDigest(document), releaseAnnotation: version.Version, versionsAnnotation: versions}
	}
	return definitions, nil
}

func shortDigest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// versionsDigest goes through maps, whose keys are written in order, so that it is the same for every release and server.
func versionsDigest(definition *apiextensionsv1.CustomResourceDefinition) (string, error) {
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&definition.Spec)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(spec["versions"])
	return shortDigest(text), err
}

// InstallCRDs creates or updates our CRDs and waits until they are served.
// One that someone else installed or changed, or that a newer release wrote, is left as it is.
func InstallCRDs(ctx context.Context, c client.Client, log *slog.Logger) error {
	definitions, err := CRDs()
	if err != nil {
		return err
	}
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	for _, definition := range definitions {
		err := retry.OnError(retry.DefaultRetry, raced, func() error { return installCRD(ctx, c, definition.DeepCopy(), log) })
		if apierrors.IsForbidden(err) {
			return fmt.Errorf("this account may not install the CRD %s; have an administrator run \"rackwake crds | kubectl apply --server-side -f -\": %w", definition.Name, err)
		} else if err != nil {
			return fmt.Errorf("cannot install the CRD %s: %w", definition.Name, err)
		}
	}
	for _, definition := range definitions {
		kind := schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}
		var unserved error
		err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, servedTimeout, true, func(context.Context) (bool, error) {
			_, unserved = c.RESTMapper().RESTMapping(kind)
			return unserved == nil, nil
		})
		if err != nil {
			return fmt.Errorf("the API server does not serve %s (%w): %w", definition.Name, unserved, err)
		}
	}
	return nil
}

func installCRD(ctx context.Context, c client.Client, wanted *apiextensionsv1.CustomResourceDefinition, log *slog.Logger) error {
	found := &apiextensionsv1.CustomResourceDefinition{}
	if err := c.Get(ctx, client.ObjectKeyFromObject(wanted), found); apierrors.IsNotFound(err) {
		return c.Create(ctx, wanted)
	} else if err != nil {
		return err
	}
	versions, err := versionsDigest(found)
	if err != nil {
		return err
	}
	// The first release noted no versions.
	switch digest, written := found.Annotations[digestAnnotation], found.Annotations[versionsAnnotation]; {
	case digest == "":
		log.Info("using a CRD that someone else installed", "name", found.Name)
	case written != "" && written != versions:
		log.Warn(`someone else has changed this CRD, so it is not upgraded; to take it back, run "rackwake crds GROUP | kubectl replace -f -"`, "name", found.Name)
	case digest == wanted.Annotations[digestAnnotation] && written == "":
		// An account that may not change CRDs will not upgrade this one either.
		found.Annotations[versionsAnnotation] = wanted.Annotations[versionsAnnotation]
		if err := c.Update(ctx, found); !apierrors.IsForbidden(err) {
			return err
		}
	case digest != wanted.Annotations[digestAnnotation]:
		// An old replica may restart during a rollout, and its schema would prune the new fields.
		if release, err := semver.NewVersion(found.Annotations[releaseAnnotation]); err == nil && semver.New(version.Version).LessThan(*release) {
			log.Info("using the CRD of a newer release", "name", found.Name, "release", release.String())
			return nil
		}
		found.Spec = wanted.Spec
		maps.Copy(found.Annotations, wanted.Annotations)
		return c.Update(ctx, found)
	}
	return nil
}
