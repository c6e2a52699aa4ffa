package iso

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
)

const maxMetadataSize = 1 << 20

// Layout says where a live ISO keeps the parts that matter to us.
type Layout struct {
	Size     int64
	VolumeID string
	// BuiltIn is set for an image that "rackwake image build" made.
	BuiltIn  *BuiltIn
	Ignition Extent
	// kargs is empty for an image whose command line cannot be changed.
	kargs []kargArea
	// Kernel, Initrd and Rootfs are for network boot. Each is empty if the image lacks it.
	Kernel, Initrd, Rootfs Extent
	// surgery is what leaves the root file system out, unless noSurgery says why that cannot be done.
	surgery   *surgery
	noSurgery error
}

// BuiltIn is what the built-in image says about itself.
type BuiltIn struct {
	Architecture string `json:"architecture"`
}

// kargArea is the command line in one boot menu: defaults, end, then padding.
type kargArea struct {
	Extent
	defaults string
	end, pad byte
	grub     bool
}

// ReadLayout examines an ISO of the given size.
func ReadLayout(file io.ReaderAt, size int64) (*Layout, error) {
	v, err := openVolume(file, size)
	if err != nil {
		return nil, err
	}
	layout := &Layout{Size: size, VolumeID: v.id}
	if layout.Ignition, err = v.ignitionArea(); err != nil {
		return nil, err
	}
	if layout.kargs, err = v.kargAreas(); err != nil {
		return nil, err
	}
	if layout.BuiltIn, err = readJSON[BuiltIn](v, "rackwake/image.json"); err != nil {
		return nil, err
	}
	layout.Kernel = v.first("images/pxeboot/vmlinuz", "images/pxeboot/kernel.img", "images/vmlinuz")
	layout.Initrd = v.first("images/pxeboot/initrd.img", "images/initramfs.img")
	layout.Rootfs = v.first(rootfsPath)
	layout.surgery, layout.noSurgery = planSurgery(v, layout)
	return layout, nil
}

// readJSON returns nil for a file that is absent.
func readJSON[T any](v *volume, path string) (*T, error) {
	at, err := v.find(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := v.read(at, maxMetadataSize)
	value := new(T)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

type ignitionInfo struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
}

func (v *volume) ignitionArea() (Extent, error) {
	info, err := readJSON[ignitionInfo](v, "coreos/igninfo.json")
	if err != nil {
		return Extent{}, err
	}
	if info == nil {
		info = &ignitionInfo{File: "images/ignition.img"}
	}
	file, err := v.find(info.File)
	if errors.Is(err, fs.ErrNotExist) {
		return Extent{}, fmt.Errorf("it has no area for an Ignition config (%s), so it is not a discovery image or a CoreOS live ISO", info.File)
	} else if err != nil {
		return Extent{}, err
	}
	if info.Length == 0 {
		info.Length = file.Length - info.Offset
	}
	area, ok := file.within(info.Offset, info.Length)
	if !ok {
		return Extent{}, fmt.Errorf("coreos/igninfo.json names an area outside %s", info.File)
	}
	return area, nil
}

// KargsInfo is coreos/kargs.json, which says where an image keeps its kernel arguments.
type KargsInfo struct {
	Default string     `json:"default"`
	Size    int64      `json:"size"`
	Files   []KargFile `json:"files"`
}

// KargFile is a boot menu with an area for arguments.
type KargFile struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	Pad    string `json:"pad,omitempty"`
	End    string `json:"end,omitempty"`
}

func (v *volume) kargAreas() ([]kargArea, error) {
	info, err := readJSON[KargsInfo](v, "coreos/kargs.json")
	if err != nil {
		return nil, err
	}
	if info == nil {
		return v.markedKargAreas()
	}
	var areas []kargArea
	for _, entry := range info.Files {
		file, err := v.find(entry.Path)
		if err != nil {
			return nil, fmt.Errorf("coreos/kargs.json names a file that cannot be read: %w", err)
		}
		area, ok := file.within(entry.Offset, info.Size)
		if !ok || info.Size > maxMetadataSize {
			return nil, fmt.Errorf("coreos/kargs.json names an area outside %s", entry.Path)
		}
		content, err := v.read(area, maxMetadataSize)
		if err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", entry.Path, err)
		}
		// "coreos-installer iso kargs" changes the areas, and leaves the default as it was.
		end, defaults := (entry.End + "\n")[0], info.Default
		if embedded, _, whole := bytes.Cut(content, []byte{end}); whole {
			defaults = string(embedded)
		}
		areas = append(areas, kargArea{Extent: area, defaults: defaults, end: end, pad: (entry.Pad + "#")[0], grub: isGRUB(entry.Path)})
	}
	return areas, nil
}

var (
	bootMenus  = []string{"EFI/redhat/grub.cfg", "EFI/fedora/grub.cfg", "EFI/centos/grub.cfg", "boot/grub/grub.cfg", "isolinux/isolinux.cfg"}
	kargMarker = regexp.MustCompile(`(\n#+)# COREOS_KARG_EMBED_AREA`)
)

// markedKargAreas serves images from before kargs.json.
func (v *volume) markedKargAreas() ([]kargArea, error) {
	var areas []kargArea
	for _, path := range bootMenus {
		file, err := v.find(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		menu, err := v.read(file, maxMetadataSize)
		if err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", path, err)
		}
		if match := kargMarker.FindSubmatchIndex(menu); match != nil {
			area := Extent{Offset: file.Offset + int64(match[2]), Length: int64(match[3] - match[2])}
			areas = append(areas, kargArea{Extent: area, end: '\n', pad: '#', grub: isGRUB(path)})
		}
	}
	return areas, nil
}

func isGRUB(path string) bool { return strings.HasSuffix(path, "grub.cfg") }

// first returns the first of the files that exists, or nothing.
func (v *volume) first(paths ...string) Extent {
	for _, path := range paths {
		if at, err := v.find(path); err == nil {
			return at
		}
	}
	return Extent{}
}
