package hostimage

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/bases"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/kube"
)

// Provider makes images. An error of Build is kube.Waiting for "not ready" and kube.Invalid for "invalid".
type Provider interface {
	SupportsArchitecture(*metal3.PreprovisioningImage) error
	SupportsFormat(*metal3.PreprovisioningImage, metal3.ImageFormat) bool
	// Build is called on every pass, and gives the same answer for the same request.
	Build(context.Context, Request) (Built, error)
	Discard(context.Context, *metal3.PreprovisioningImage) error
}

// Request is one image to build.
type Request struct {
	Image  *metal3.PreprovisioningImage
	Format metal3.ImageFormat
	// NetworkData is the content of the image's Secret.
	NetworkData map[string][]byte
	// InfraEnv is nil unless the image enrols its host.
	InfraEnv *v1beta1.InfraEnv
	// Marks include the host's MACs, as far as they were known before it booted.
	Marks []string
}

// Built is where an image is.
type Built struct {
	ImageURL, KernelURL, KernelParameters string
	Warnings                              []string
	// Recheck is when Build should run again although nothing changed; 0 is never.
	Recheck time.Duration
}

// Overlays is the Provider that lays each host's data over a base image.
type Overlays struct{ Images *envimage.Composer }

func (o Overlays) base(image *metal3.PreprovisioningImage) (*discovery.Base, error) {
	wish := bases.Wish{Name: envimage.BaseNamedBy(image), Architecture: image.Spec.Architecture, KernelWillDo: slices.Contains(image.Spec.AcceptFormats, metal3.FormatInitrd)}
	if wish.Architecture == "" {
		wish.Architecture = arch.Native()
	}
	return o.Images.Bases.Choose(wish)
}

// SupportsArchitecture implements Provider.
func (o Overlays) SupportsArchitecture(image *metal3.PreprovisioningImage) error {
	if image.Labels[v1beta1.InfraEnvLabel] != "" {
		return nil // The InfraEnv has chosen the base.
	}
	_, err := o.base(image)
	if class, _ := kube.ClassOf(err); class == kube.ClassInvalid {
		return err
	}
	return nil
}

// SupportsFormat implements Provider.
func (o Overlays) SupportsFormat(image *metal3.PreprovisioningImage, format metal3.ImageFormat) bool {
	if image.Labels[v1beta1.InfraEnvLabel] == "" && format == metal3.FormatISO {
		base, err := o.base(image)
		return err != nil || base.Layout != nil
	}
	return format == metal3.FormatISO || format == metal3.FormatInitrd
}

// Build implements Provider.
func (o Overlays) Build(ctx context.Context, request Request) (Built, error) {
	in, err := o.input(ctx, request)
	if err != nil {
		return Built{}, err
	}
	in.Hostname = request.Image.Name
	if layout := in.Base.Layout; request.Format == metal3.FormatInitrd && layout != nil && (layout.Kernel.Length == 0 || layout.Initrd.Length == 0) {
		return Built{}, kube.Invalid("%s has no kernel and initrd for network boot; accept the format iso", &in.Base)
	}
	image, err := o.Images.Publish(ctx, request.Image, in)
	if err != nil {
		return Built{}, err
	}
	address := o.Images.Address
	built := Built{ImageURL: address.ISO(image.Token, request.Image.Name)}
	if request.Format == metal3.FormatInitrd {
		built = Built{
			ImageURL: address.File(image.Token, discovery.InitrdFile), KernelURL: address.Kernel(image.Source),
			KernelParameters: strings.Join(image.NetworkBootArguments(), " "),
		}
	}
	built.Warnings = image.Warnings
	built.Recheck, err = o.Images.Overlays.Prune(ctx, request.Image, image.Claims, time.Now())
	return built, err
}

func (o Overlays) input(ctx context.Context, request Request) (in *discovery.Input, err error) {
	if request.InfraEnv != nil {
		in, err = o.Images.Gather(ctx, request.InfraEnv, request.Image)
	} else {
		var base *discovery.Base
		if base, err = o.base(request.Image); err == nil {
			in = &discovery.Input{Base: *base, Address: o.Images.Address}
		}
	}
	switch {
	case err != nil:
	case len(request.NetworkData) > 0:
		if in.Network, err = discovery.NetworkOfHost(request.NetworkData); err != nil {
			err = kube.Invalid("the Secret %s: %w", request.Image.Spec.NetworkDataName, err)
		}
	case request.InfraEnv != nil:
		// With only its own network, a host is not rebooted for an edit to another's.
		if in.Network, err = o.Images.Networks.OfMACs(request.InfraEnv, request.Marks...); err == nil && in.Network == nil {
			in.Network, err = o.Images.Networks.Of(request.InfraEnv)
		}
	}
	return in, err
}

// Discard implements Provider.
func (o Overlays) Discard(ctx context.Context, image *metal3.PreprovisioningImage) error {
	return o.Images.Overlays.Discard(ctx, image)
}
