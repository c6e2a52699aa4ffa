package discovery

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/token"
)

// MaxImageBytes keeps a stored image within what a Secret can hold.
const MaxImageBytes = 900 << 10

const recipeVersion = 1

// Source names a base's files by their SHA-256: an ISO, or a kernel and an initrd.
type Source struct {
	ISO    string `json:"iso,omitempty"`
	Kernel string `json:"kernel,omitempty"`
	Initrd string `json:"initrd,omitempty"`
}

// Recipe says how an image is put together. It is a stored format.
type Recipe struct {
	Version int    `json:"version"`
	Source  Source `json:"source"`
	BuiltIn bool   `json:"builtIn,omitempty"`
	Minimal bool   `json:"minimal,omitempty"`
	// RootfsURL is set for CoreOS.
	RootfsURL       string   `json:"rootfsURL,omitempty"`
	KernelArguments []string `json:"kernelArguments,omitempty"`
	// Agent is the SHA-256 of the agent that a CoreOS host fetches.
	Agent string `json:"agent,omitempty"`
}

// Image is all that sets one image apart from its base.
type Image struct {
	Recipe
	// Archive is the initrd that holds the Ignition config.
	Archive []byte
	// Ramdisk is what CoreOS needs before it can fetch its root file system.
	Ramdisk []byte
	// Networks is the hosts' static networks, in netconfig's compact form.
	Networks []byte
}

// Data returns the stored form.
func (i *Image) Data() map[string][]byte {
	recipe, _ := json.Marshal(i.Recipe) // Strings and numbers always marshal.
	return map[string][]byte{"recipe": recipe, "archive": i.Archive, "ramdisk": i.Ramdisk, "networks": i.Networks}
}

// HandleOf digests a stored image.
func HandleOf(data map[string][]byte) token.Handle {
	return token.HandleOf(data["recipe"], data["archive"], data["ramdisk"], data["networks"])
}

// Decode reads the stored form, and shares its bytes.
func Decode(data map[string][]byte) (*Image, error) {
	image := &Image{Archive: data["archive"], Ramdisk: data["ramdisk"], Networks: data["networks"]}
	if err := json.Unmarshal(data["recipe"], &image.Recipe); err != nil {
		return nil, fmt.Errorf("the stored image is damaged: %w", err)
	}
	if image.Version != recipeVersion {
		return nil, fmt.Errorf("the stored image has version %d and this hub reads %d; upgrade the hub", image.Version, recipeVersion)
	}
	return image, nil
}

// Initrds returns what follows the base's own initrd.
func (i *Image) Initrds() [][]byte {
	if len(i.Ramdisk) == 0 {
		return [][]byte{i.Archive}
	}
	return [][]byte{i.Archive, i.Ramdisk}
}

// ISO lays the image over its base.
func (i *Image) ISO(base *iso.Layout) (*iso.View, error) {
	switch {
	case base == nil:
		return nil, errors.New("the base image is a kernel and an initrd, and has no ISO form")
	case i.Minimal:
		return base.Minimal(i.Initrds(), slices.Concat([]string{i.rootfsArgument()}, i.KernelArguments))
	}
	return base.Customize(i.Archive, i.KernelArguments)
}

func (i *Image) rootfsArgument() string { return "coreos.live.rootfs_url=" + i.RootfsURL }

// NetworkBootArguments returns what the kernel needs when it comes from the
// network, apart from a console and the name of its initrd.
func (i *Image) NetworkBootArguments() []string {
	if i.RootfsURL == "" {
		return i.KernelArguments
	}
	return slices.Concat([]string{i.rootfsArgument(), "rd.bootif=0", "ignition.firstboot", "ignition.platform.id=metal"}, i.KernelArguments)
}
