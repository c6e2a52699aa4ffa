// Package bases knows the operating systems that hosts can boot for discovery:
// the built-in image, and BaseImages, which every replica downloads.
package bases

import (
	"context"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/blob"
	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/kube"
)

// Catalog is safe for concurrent use once its built-in files have been added.
type Catalog struct {
	Blobs  *blob.Store
	images *kube.Index[*v1alpha1.BaseImage]
	// builtIn and agents map an architecture to a digest.
	builtIn, agents map[string]string
	// layouts maps a digest to its *iso.Layout.
	layouts sync.Map

	life      context.Context
	log       *slog.Logger
	mu        sync.Mutex
	downloads map[string]*download
	listeners []func(name string)
}

// NewCatalog starts a download for each BaseImage that the cache shows.
func NewCatalog(life context.Context, informers cache.Informers, blobs *blob.Store, log *slog.Logger) (*Catalog, error) {
	images, err := kube.NewIndex(life, informers, &v1alpha1.BaseImage{}, "bases", nil)
	if err != nil {
		return nil, err
	}
	c := &Catalog{Blobs: blobs, images: images, builtIn: map[string]string{}, agents: map[string]string{}, life: life, log: log, downloads: map[string]*download{}}
	return c, images.OnChange(c.follow)
}

// AddBuiltIn takes in an image that "rackwake image build" made.
func (c *Catalog) AddBuiltIn(path string) error {
	architecture, err := BuiltInArchitecture(path)
	if err != nil {
		return err
	}
	c.builtIn[architecture], err = c.importFile(path)
	return err
}

// BuiltInArchitecture reads that of an image, which "rackwake image build" must have made.
func BuiltInArchitecture(path string) (string, error) {
	layout, err := readLayout(path)
	if err != nil {
		return "", fmt.Errorf(`cannot use the discovery image %s: %w; make one with "rackwake image build"`, path, err)
	}
	if layout.BuiltIn == nil {
		return "", fmt.Errorf(`the discovery image %s was not made by "rackwake image build"; name it in a BaseImage instead`, path)
	}
	return arch.Canonical(layout.BuiltIn.Architecture), nil
}

// BuiltInArchitectures lists those that have a built-in image.
func (c *Catalog) BuiltInArchitectures() []string { return slices.Sorted(maps.Keys(c.builtIn)) }

// BuiltInDigests lists the built-in images.
func (c *Catalog) BuiltInDigests() []string { return slices.Sorted(maps.Values(c.builtIn)) }

// AddAgent takes in the program that CoreOS hosts fetch.
func (c *Catalog) AddAgent(path string) error {
	program, err := elf.Open(path)
	if err != nil {
		return fmt.Errorf("cannot use the agent %s, which must be a Linux program: %w", path, err)
	}
	defer func() { _ = program.Close() }()
	names := map[elf.Machine]string{elf.EM_X86_64: arch.X86_64, elf.EM_AARCH64: arch.AArch64, elf.EM_PPC64: arch.PPC64LE, elf.EM_S390: arch.S390X}
	c.agents[names[program.Machine]], err = c.importFile(path)
	return err
}

// IsAgent reports whether a stored file is the agent of any release.
func (c *Catalog) IsAgent(digest string) bool {
	path, err := c.Blobs.Path(digest)
	if err == nil {
		_, err = buildinfo.ReadFile(path)
	}
	return err == nil
}

func (c *Catalog) importFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	digest, err := c.Blobs.Import(file)
	if err != nil {
		return "", fmt.Errorf("cannot copy %s into the data directory: %w", path, err)
	}
	return digest, nil
}

func readLayout(path string) (*iso.Layout, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return iso.ReadLayout(file, info.Size())
}

// Layout examines a stored ISO once.
func (c *Catalog) Layout(digest string) (*iso.Layout, error) {
	if layout, ok := c.layouts.Load(digest); ok {
		return layout.(*iso.Layout), nil
	}
	path, err := c.Blobs.Path(digest)
	if err != nil {
		return nil, err
	}
	layout, err := readLayout(path)
	if err == nil {
		c.layouts.Store(digest, layout)
	}
	return layout, err
}

// Digests returns the files that new images may be made from.
func (c *Catalog) Digests() map[string]bool {
	digests := map[string]bool{}
	for _, byArchitecture := range []map[string]string{c.builtIn, c.agents} {
		for _, digest := range byArchitecture {
			digests[digest] = true
		}
	}
	for _, image := range c.images.All() {
		for _, file := range filesOf(image) {
			digests[file.SHA256] = true
		}
	}
	return digests
}
