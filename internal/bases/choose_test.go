package bases

import (
	"testing"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
)

func TestVersionsMayBeSingleNumbers(t *testing.T) {
	var images []*v1alpha1.BaseImage
	for _, version := range []string{"9", "42", "41.20250101.3.0"} {
		images = append(images, &v1alpha1.BaseImage{Spec: v1alpha1.BaseImageSpec{Version: version}})
	}
	for wanted, want := range map[string]string{"": "42", "9": "9", "41.20250101": "41.20250101.3.0"} {
		if got := byVersion(images, wanted); got == nil || got.Spec.Version != want {
			t.Errorf("%q chooses %v", wanted, got)
		}
	}
}
