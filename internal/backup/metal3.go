package backup

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
)

// maxStatusBytes leaves room among an object's annotations, which may take 256 KiB.
const maxStatusBytes = 128 << 10

// keepMetal3Status saves the one status that nothing derives again. Without it, Metal3 would inspect and provision the machine anew.
func keepMetal3Status(o *unstructured.Unstructured) error {
	status, _ := o.Object["status"].(map[string]any)
	if o.GetKind() != machineKind || len(status) == 0 || !slices.Contains(o.GetFinalizers(), metal3.OperatorFinalizer) {
		return nil
	}
	text, err := json.Marshal(status)
	if len(text) > maxStatusBytes {
		delete(status, "hardware")
		text, err = json.Marshal(status)
	}
	if err != nil {
		return err
	}
	return unstructured.SetNestedField(o.Object, string(text), "metadata", "annotations", metal3.StatusAnnotation)
}
