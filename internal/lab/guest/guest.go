// Package guest builds the Debian disk images that tests and the demo install,
// and keeps them outside the checkout.
//
// They are laid out like a stock cloud image: a GPT, an EFI partition at 1 MiB,
// and last an ext4 root that cloud-init grows. They boot under BIOS and UEFI,
// without Secure Boot, from a virtio, SCSI or NVMe disk with 512-byte sectors.
// cloud-init reads a volume labelled CIDATA and nothing else.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Variant names an image.
type Variant string

const (
	// Plain has cloud-init, netplan (for bonds and VLANs) and curl.
	Plain Variant = "plain"
	// Node adds containerd, a bridge for Pods, and the kubelet and kubeadm that tools.Find locates.
	Node Variant = "node"
	// Live stands in for CoreOS's live system. It adds Ignition, LVM, mdadm and NetworkManager, which takes the cards.
	Live Variant = "live"
)

const (
	rawFile        = "disk.raw"
	compressedFile = "disk.raw.zst"
	digestFile     = "disk.raw.zst.sha256"
)

// Image is a built image. Its files are shared: boot a copy from WriteDisk.
type Image struct {
	// Raw is the path of the whole disk, and Size is its length.
	Raw  string
	Size int64
	// Compressed is the path of Raw packed with zstd, and SHA256 is that file's digest in hex.
	Compressed string
	SHA256     string
}

// Cached returns the image that Build made from the present recipe. It needs no network.
func Cached(variant Variant) (Image, error) {
	p, err := newPlan(variant)
	if err != nil {
		return Image{}, err
	}
	image, err := open(p.imageDir)
	if errors.Is(err, fs.ErrNotExist) {
		return Image{}, fmt.Errorf("the %s guest image is not built; run \"make guests\", or give guest.Prepare to netns", variant)
	}
	return image, err
}

// Prepare returns a step for netns.Enter or netns.Main that builds the images
// while the network is still there. Inside, Cached finds them.
func Prepare(variants ...Variant) func() error {
	return func() error {
		for _, variant := range variants {
			if _, err := Build(context.Background(), variant, os.Stderr); err != nil {
				return err
			}
		}
		return nil
	}
}

func open(dir string) (Image, error) {
	image := Image{Raw: filepath.Join(dir, rawFile), Compressed: filepath.Join(dir, compressedFile)}
	raw, rawErr := os.Stat(image.Raw)
	_, compressedErr := os.Stat(image.Compressed)
	digest, digestErr := os.ReadFile(filepath.Join(dir, digestFile))
	if err := errors.Join(rawErr, compressedErr, digestErr); err != nil {
		return Image{}, err
	}
	image.Size, image.SHA256 = raw.Size(), string(digest)
	markUsed(dir)
	return image, nil
}

// WriteDisk makes a new disk file of that size which begins with the image, as dd would leave it.
func (i Image) WriteDisk(path string, size int64) error {
	if size < i.Size {
		return fmt.Errorf("a disk of %d bytes cannot hold an image of %d", size, i.Size)
	}
	source, err := os.Open(i.Raw)
	if err != nil {
		return err
	}
	defer source.Close()
	disk, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(disk, source)
	return errors.Join(err, disk.Truncate(size), disk.Close())
}
