package operand

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Each copy can double an object, so what they add is bounded.
const maxPatchOperations, maxCopiedBytes = 1000, 1 << 20

// BadPatch words an error in a kind's patch annotation.
func BadPatch(kind *Kind, cause error) error {
	return fmt.Errorf("invalid jsonPatch in the %s annotation: %w", kind.PatchAnnotation, cause)
}

func decodePatch(text string) (jsonpatch.Patch, error) {
	data := bytes.TrimSpace(usertext.Clean([]byte(text)))
	if len(data) == 0 {
		return nil, nil
	}
	return jsonpatch.DecodePatch(data)
}

// Tainted reports whether any patch annotation has an operation.
func Tainted(object *hcov1.HyperConverged) bool {
	for _, kind := range Kinds {
		if patch, _ := decodePatch(object.Annotations[kind.PatchAnnotation]); len(patch) > 0 {
			return true
		}
	}
	return false
}

func (f *folder) foldPatches() {
	f.patches = map[*Kind]jsonpatch.Patch{}
	for _, kind := range Kinds {
		patch, err := decodePatch(f.annotations[kind.PatchAnnotation])
		if err == nil {
			err = checkPatch(patch)
		}
		if err != nil {
			f.problems = append(f.problems, BadPatch(kind, err).Error())
		}
		f.patches[kind] = patch
	}
}

func checkPatch(patch jsonpatch.Patch) error {
	if len(patch) > maxPatchOperations {
		return fmt.Errorf("it has %d operations, and the limit is %d", len(patch), maxPatchOperations)
	}
	for i, operation := range patch {
		for name, read := range map[string]func() (string, error){"path": operation.Path, "from": operation.From} {
			if _, given := operation[name]; !given {
				continue
			}
			if pointer, err := read(); err != nil || !strings.HasPrefix(pointer, "/spec/") {
				return fmt.Errorf("operation %d may only name what is under /spec/, in both path and from", i+1)
			}
		}
	}
	return nil
}

// emptySections are always in the specs that upstream patches, so its users' patches do not add them.
var emptySections = map[*Kind][]string{KubeVirt: {"customizeComponents"}, CDI: {"customizeComponents", "infra", "workload"}}

// KeepEmptySections copies those that a live operand has: its own operator writes them back with each status.
func KeepEmptySections(kind *Kind, next, live *unstructured.Unstructured) {
	to, _ := next.Object["spec"].(map[string]any)
	from, _ := live.Object["spec"].(map[string]any)
	for _, section := range emptySections[kind] {
		if fields, is := from[section].(map[string]any); is && len(fields) == 0 && to != nil && to[section] == nil {
			to[section] = map[string]any{}
		}
	}
}

func applyPatch(kind *Kind, patch jsonpatch.Patch, object *unstructured.Unstructured) error {
	spec, _ := object.Object["spec"].(map[string]any) // Every kind with a patch annotation has one.
	for _, section := range emptySections[kind] {
		within := func(operation jsonpatch.Operation) bool {
			pointer, _ := operation.Path() // checkPatch has seen the error.
			return strings.HasPrefix(pointer, "/spec/"+section+"/")
		}
		if spec[section] == nil && slices.ContainsFunc(patch, within) {
			spec[section] = map[string]any{}
		}
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = maxCopiedBytes
	patched, err := patch.ApplyWithOptions(encode(object.Object), options)
	if err != nil {
		return err
	}
	return object.UnmarshalJSON(patched)
}
