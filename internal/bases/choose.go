package bases

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
)

// BuiltInName asks for the built-in image even where BaseImages exist.
const BuiltInName = "built-in"

// Wish says which base an image is to have.
type Wish struct {
	// Name comes from the annotation, and decides if it is set.
	Name         string
	Architecture string
	// Version is empty for the newest.
	Version string
	// KernelWillDo admits BaseImages that have no ISO.
	KernelWillDo bool
}

// Arriving is a base that this replica is downloading, by the digest of its ISO or kernel.
type Arriving struct {
	Digest string
	// setback is why the last try failed, if it did.
	setback string
}

// Error leaves the progress out, which would cause a write per owner.
func (a Arriving) Error() string { return cmp.Or(a.setback, "it is being downloaded") }

func architectureOf(image *v1alpha1.BaseImage) string { return arch.Canonical(image.Spec.Architecture) }

// Choose returns the base, or an error of a kube.Class. A change to any BaseImage may end the error.
func (c *Catalog) Choose(wish Wish) (*discovery.Base, error) {
	wanted := arch.Canonical(wish.Architecture)
	image := c.images.Get(client.ObjectKey{Name: wish.Name})
	switch {
	case image != nil && architectureOf(image) != wanted:
		return nil, kube.Invalid("the BaseImage %s is for %s, not %s; name another", image.Name, architectureOf(image), wanted)
	case image != nil && image.Spec.ISO == nil && !wish.KernelWillDo:
		return nil, kube.Invalid("the BaseImage %s has no ISO; name another", image.Name)
	case image == nil && wish.Name != "" && wish.Name != BuiltInName:
		return nil, kube.Invalid("the BaseImage %q does not exist; create it, or remove the annotation %s", usertext.Printable(wish.Name, 253), v1alpha1.BaseImageAnnotation)
	case wish.Name == "":
		candidates := slices.DeleteFunc(c.images.All(), func(i *v1alpha1.BaseImage) bool {
			return architectureOf(i) != wanted || i.Spec.ISO == nil && !wish.KernelWillDo
		})
		if image = byVersion(candidates, wish.Version); image == nil && len(candidates) > 0 {
			return nil, kube.Invalid("no BaseImage for %s has the version %q; create one, or set the annotation %s to a name or to %s",
				wanted, usertext.Printable(wish.Version, 64), v1alpha1.BaseImageAnnotation, BuiltInName)
		}
	}
	if image != nil {
		return c.ready(image)
	}
	digest := c.builtIn[wanted]
	if digest == "" {
		return nil, kube.Invalid(`the hub has no image for %s; make one with "rackwake image build --arch %[1]s" and start the hub with --discovery-image, or create a BaseImage`, wanted)
	}
	layout, err := c.Layout(digest)
	return &discovery.Base{Source: discovery.Source{ISO: digest}, Layout: layout}, err
}

func (c *Catalog) ready(image *v1alpha1.BaseImage) (*discovery.Base, error) {
	base, state := c.Open(image)
	why := errors.New(state.Message)
	switch {
	case base != nil:
		return base, nil
	case state.Reason == ReasonDownloading:
		why = Arriving{Digest: filesOf(image)[0].SHA256}
	case state.Reason == ReasonDownloadFailed && c.isHopeful(image.Name):
		why = Arriving{filesOf(image)[0].SHA256, state.Message}
	}
	return nil, kube.Waiting(0, "the BaseImage %s is not ready: %w", image.Name, why)
}

// byVersion takes the exact version, else the entry for X.Y, else the highest X.Y.z.
func byVersion(images []*v1alpha1.BaseImage, wanted string) *v1alpha1.BaseImage {
	slices.SortFunc(images, func(a, b *v1alpha1.BaseImage) int {
		return cmp.Or(slices.Compare(numbers(b.Spec.Version), numbers(a.Spec.Version)), cmp.Compare(a.Name, b.Name))
	})
	wanted = strings.TrimSpace(wanted)
	series := numbers(wanted)
	series = series[:min(len(series), 2)]
	for _, matches := range []func(string) bool{
		func(have string) bool { return wanted == "" || have == wanted },
		func(have string) bool { return len(series) == 2 && slices.Equal(numbers(have), series) },
		func(have string) bool { n := numbers(have); return len(n) > 2 && slices.Equal(n[:2], series) },
	} {
		if i := slices.IndexFunc(images, func(i *v1alpha1.BaseImage) bool { return matches(i.Spec.Version) }); i >= 0 {
			return images[i]
		}
	}
	return nil
}

func numbers(text string) []uint {
	if lone, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32); err == nil {
		return []uint{uint(lone)}
	}
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return nil
	}
	return parsed.Components()
}
