package iso

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// View is a base file with some ranges replaced. It is immutable, and holds
// only the replaced bytes.
type View struct {
	size     int64
	segments []segment
}

// segment is a run of a View: data, else zeros, else the base's own bytes.
type segment struct {
	Extent
	data  []byte
	zeros bool
}

// Customize returns the ISO with an initrd archive in its Ignition area and
// more arguments on its kernel's command line.
func (l *Layout) Customize(archive []byte, kernelArguments []string) (*View, error) {
	used := int64(len(archive))
	if used > l.Ignition.Length {
		return nil, fmt.Errorf("the image's configuration takes %d bytes compressed and the base image has room for %d; shorten the trust bundle or the Ignition override", used, l.Ignition.Length)
	}
	patches := []segment{
		{Extent: Extent{l.Ignition.Offset, used}, data: archive},
		{Extent: Extent{l.Ignition.Offset + used, l.Ignition.Length - used}, zeros: true},
	}
	if len(kernelArguments) > 0 && len(l.kargs) == 0 {
		return nil, errors.New("the base image has no area for kernel arguments; remove them or use a newer base image")
	}
	if len(kernelArguments) > 0 {
		for _, area := range l.kargs {
			data, err := area.fill(strings.Join(kernelArguments, " "))
			if err != nil {
				return nil, err
			}
			patches = append(patches, segment{Extent: area.Extent, data: data})
		}
	}
	return newView(l.Size, patches)
}

func newView(size int64, patches []segment) (*View, error) {
	patches = slices.DeleteFunc(patches, func(p segment) bool { return p.Length == 0 })
	slices.SortFunc(patches, func(a, b segment) int { return cmp.Compare(a.Offset, b.Offset) })
	view := &View{size: size}
	var at int64
	for _, patch := range patches {
		if patch.Offset < at {
			return nil, errors.New("the base image is damaged: its embed areas overlap")
		}
		view.segments = append(view.segments, segment{Extent: Extent{at, patch.Offset - at}}, patch)
		at = patch.Offset + patch.Length
	}
	view.segments = append(view.segments, segment{Extent: Extent{at, size - at}})
	return view, nil
}

// Size is the view's length in bytes.
func (v *View) Size() int64 { return v.size }

var zeros [32 << 10]byte

// WriteRange copies length bytes from offset to w. It moves base's file
// position, so each caller needs a file of its own; that is what lets a TCP
// connection use sendfile.
func (v *View) WriteRange(w io.Writer, base *os.File, offset, length int64) (int64, error) {
	var written int64
	for _, s := range v.segments {
		from, to := max(offset, s.Offset), min(offset+length, s.Offset+s.Length)
		if from >= to {
			continue
		}
		n, err := s.write(w, base, from, to-from)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (s segment) write(w io.Writer, base *os.File, offset, length int64) (int64, error) {
	switch {
	case s.data != nil:
		n, err := w.Write(s.data[offset-s.Offset:][:length])
		return int64(n), err
	case s.zeros:
		var written int64
		for written < length {
			n, err := w.Write(zeros[:min(length-written, int64(len(zeros)))])
			written += int64(n)
			if err != nil {
				return written, err
			}
		}
		return written, nil
	}
	if _, err := base.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.CopyN(w, base, length)
}
