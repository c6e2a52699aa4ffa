package iso

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
)

// View is a byte sequence made of parts of one base file and of bytes of its
// own. It is immutable, and holds only the latter.
type View struct {
	size     int64
	segments []segment
}

// segment is a run of a View: data, else zeros, else the base's bytes from source.
type segment struct {
	Extent
	data   []byte
	zeros  bool
	source int64
}

// patch replaces a range of the base with data followed by zeros. The range
// becomes size bytes long.
type patch struct {
	Extent
	data []byte
	size int64
}

func overwrite(at Extent, data []byte) patch { return patch{Extent: at, data: data, size: at.Length} }

func (v *View) add(s segment, length int64) {
	if length > 0 {
		s.Extent = Extent{Offset: v.size, Length: length}
		v.segments, v.size = append(v.segments, s), v.size+length
	}
}

func patched(size int64, patches []patch) (*View, error) {
	slices.SortFunc(patches, func(a, b patch) int { return cmp.Compare(a.Offset, b.Offset) })
	view := &View{}
	var at int64
	for _, p := range patches {
		if p.Offset < at || p.Offset+p.Length > size {
			return nil, errors.New("the base image is damaged: its parts overlap, or lie outside it")
		}
		view.add(segment{source: at}, p.Offset-at)
		view.add(segment{data: p.data}, int64(len(p.data)))
		view.add(segment{zeros: true}, p.size-int64(len(p.data)))
		at = p.Offset + p.Length
	}
	view.add(segment{source: at}, size-at)
	return view, nil
}

// Part returns a run of the base followed by initrd archives. Each archive
// starts at a multiple of four bytes, or the kernel would not see it.
func Part(at Extent, archives ...[]byte) *View {
	view := &View{}
	view.add(segment{source: at.Offset}, at.Length)
	for _, archive := range archives {
		view.add(segment{zeros: true}, -view.size&3)
		view.add(segment{data: archive}, int64(len(archive)))
	}
	if len(archives) > 0 {
		view.add(segment{zeros: true}, -view.size&3)
	}
	return view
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
	if _, err := base.Seek(s.source+offset-s.Offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.CopyN(w, base, length)
}
