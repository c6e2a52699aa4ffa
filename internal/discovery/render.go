package discovery

import (
	"encoding/json"
	"fmt"

	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Base is an operating system for discovery.
type Base struct {
	// Name is the BaseImage's, or empty for the built-in image.
	Name   string
	Source Source
	// Layout is nil for a kernel and an initrd.
	Layout   *iso.Layout
	Override *ignition.Config
	// Agent is the SHA-256 of the agent for the base's architecture, if the hub has one.
	Agent string
}

// BuiltIn reports whether the base came from "rackwake image build".
func (b *Base) BuiltIn() bool { return b.Layout != nil && b.Layout.BuiltIn != nil }

func (b *Base) String() string {
	if b.Name == "" {
		return "the built-in image"
	}
	return "the BaseImage " + b.Name
}

// Input is everything that an image is made from.
type Input struct {
	Settings
	Base    Base
	Address Address
	Minimal bool
	// Enrolment is nil for an image that runs no agent of ours.
	Enrolment *Enrolment
	// Hostname is the name of a host that DHCP gives none.
	Hostname   string
	PullSecret []byte
	Mirror     Mirror
	Network    Network
}

// Enrolment lets a host register.
type Enrolment struct {
	// InfraEnv is namespace/name.
	InfraEnv string
	Token    string
	// CA is PEM.
	CA string
}

// Mirror sends CoreOS to another container registry.
type Mirror struct {
	Registries []byte
	// CA is PEM.
	CA string
}

// Render returns the image, and the names of the settings that its base cannot apply.
func Render(in *Input) (*Image, []string, error) {
	image := &Image{Recipe: Recipe{Version: recipeVersion, Source: in.Base.Source, BuiltIn: in.Base.BuiltIn(), KernelArguments: in.KernelArguments}}
	config, err := in.common()
	if err != nil {
		return nil, nil, err
	}
	var ignored []string
	if image.BuiltIn {
		ignored, err = in.forBuiltIn(config, image)
	} else {
		err = in.forCoreOS(config, image)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, override := range []*ignition.Config{in.Base.Override, in.Override} {
		if override != nil {
			config.Merge(override)
		}
	}
	text, err := config.Marshal()
	if err != nil {
		return nil, nil, fmt.Errorf("the Ignition override cannot be merged: %w", err)
	}
	if image.Archive, err = ignition.Archive(text); err != nil {
		return nil, nil, err
	}
	return image, ignored, image.check(&in.Base)
}

// check finds now what would otherwise fail in a download.
func (i *Image) check(base *Base) error {
	if base.Layout != nil {
		if _, err := i.ISO(base.Layout); err != nil {
			return fmt.Errorf("with %s: %w", base, err)
		}
	}
	size := 0
	for _, part := range i.Data() {
		size += len(part)
	}
	if size > MaxImageBytes {
		return fmt.Errorf("the image's configuration takes %d bytes compressed and the limit is %d; shorten the Ignition override, or select fewer NMStateConfigs", size, MaxImageBytes)
	}
	return nil
}

// common is what every base is given in the same way.
func (in *Input) common() (*ignition.Config, error) {
	config := ignition.New(1)
	if enrolment := in.Enrolment; enrolment != nil {
		boot, err := json.Marshal(wire.BootConfig{
			HubURL: in.Address.Secure, HubCA: enrolment.CA, Token: enrolment.Token, InfraEnv: enrolment.InfraEnv,
			Proxy: in.Proxy, NTPSources: in.NTPSources,
		})
		if err != nil {
			return nil, err
		}
		config.AddFile(wire.BootConfigPath, 0o600, boot)
	}
	if len(in.SSHKeys) > 0 {
		config.AuthorizeKeys(in.SSHKeys)
	}
	if in.Proxy != (wire.Proxy{}) {
		config.SetProxy(in.Proxy.HTTP, in.Proxy.HTTPS, usertext.List(in.Proxy.NoProxy))
	}
	if in.TrustBundle != "" {
		config.AddFile(wire.TrustBundlePath, 0o644, []byte(in.TrustBundle))
	}
	return config, nil
}

func (in *Input) forBuiltIn(config *ignition.Config, image *Image) (ignored []string, err error) {
	if in.Hostname != "" {
		config.AddFile("/etc/hostname", 0o644, []byte(in.Hostname+"\n"))
	}
	if image.Networks, err = in.Network.compact(); len(image.Networks) > 0 {
		config.AddFile(wire.NetworkPath, 0o600, image.Networks)
	}
	for _, override := range []*ignition.Config{in.Base.Override, in.Override} {
		if override == nil {
			continue
		}
		for _, part := range override.BeyondFiles() {
			ignored = append(ignored, "the Ignition override's "+part)
		}
	}
	if len(in.Mirror.Registries) > 0 {
		ignored = append(ignored, "mirrorRegistryRef")
	}
	return ignored, err
}

// BootConfigOf returns what an image tells the agent.
func BootConfigOf(image *Image) (config wire.BootConfig, err error) {
	text, err := ignition.Unarchive(image.Archive)
	if err != nil {
		return config, err
	}
	content, err := ignition.FileIn(text, wire.BootConfigPath)
	if err != nil {
		return config, err
	}
	err = json.Unmarshal(content, &config)
	return config, err
}
