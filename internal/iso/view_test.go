package iso

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/must"
)

func testISO(t testing.TB) (*os.File, *Layout) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "base.iso")
	if err := isotest.CoreOS(path, isotest.Noise(3, 3<<20+1)); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	size, _ := file.Seek(0, io.SeekEnd)
	layout, err := ReadLayout(file, size)
	if err != nil {
		t.Fatal(err)
	}
	return file, layout
}

func bytesOf(t testing.TB, view *View, base *os.File, offset, length int64) []byte {
	t.Helper()
	var out bytes.Buffer
	if _, err := view.WriteRange(&out, base, offset, length); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestAnyRangeEqualsThatSliceOfTheWhole(t *testing.T) {
	base, layout := testISO(t)
	archive := isotest.Noise(4, 999)
	full, errFull := layout.Customize(archive, []string{"a=b"})
	minimal, errMinimal := layout.Minimal([][]byte{archive, archive}, []string{"a=b"})
	if errFull != nil || errMinimal != nil {
		t.Fatal(errFull, errMinimal)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, view := range []*View{full, minimal, Part(layout.Initrd, archive, archive)} {
		whole := bytesOf(t, view, base, 0, view.Size())
		for range 300 {
			// The edges of segments are where mistakes would be.
			from := min(max(view.segments[random.IntN(len(view.segments))].Offset+random.Int64N(9)-4, 0), view.Size())
			length := random.Int64N(min(view.Size()-from, 300<<10) + 1)
			if !bytes.Equal(bytesOf(t, view, base, from, length), whole[from:from+length]) {
				t.Fatalf("%d bytes from %d differ", length, from)
			}
		}
	}
}

func TestWhatDoesNotFitGivesBothSizes(t *testing.T) {
	_, layout := testISO(t)
	if _, err := layout.Customize(make([]byte, 300000), nil); err == nil || !strings.Contains(err.Error(), "300000 bytes compressed and the base image has room for 262144") {
		t.Error(err)
	}
	if _, err := layout.Customize(nil, []string{strings.Repeat("a", 2000)}); err == nil || !strings.Contains(err.Error(), "take 2000 bytes and the image has room for 984") {
		t.Error(err)
	}
}

func TestArgumentsStayTextForGRUB(t *testing.T) {
	const want = `ds=nocloud\;s=x a=\$b\&\{c\}\#\|\<\> d="e; \$f"`
	if got := escapeForGRUB(`ds=nocloud;s=x a=$b&{c}#|<> d="e; $f"`); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzReadLayout(f *testing.F) {
	base, layout := testISO(f)
	whole := bytesOf(f, Part(Extent{Length: layout.Size}), base, 0, layout.Size)
	f.Add(uint16(0), []byte{})
	f.Add(uint16(156+10), []byte{255, 255, 255, 127})
	// The fuzzer overwrites the descriptors, the directories and the small files behind them.
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		area := whole[descriptorOffset+int(at):]
		original := bytes.Clone(area[:min(len(damage), len(area))])
		copy(area, damage)
		defer copy(area, original)
		layout, err := ReadLayout(bytes.NewReader(whole), int64(len(whole)))
		if err != nil {
			return
		}
		if view, err := layout.Customize([]byte("x"), []string{"y"}); err == nil && view.Size() != layout.Size {
			t.Errorf("%d bytes became %d", layout.Size, view.Size())
		}
		if view, err := layout.Minimal([][]byte{{1}}, []string{"y"}); err == nil && int64(len(bytesOf(t, view, base, 0, view.Size()))) != view.Size() {
			t.Error("a minimal view reaches outside its base")
		}
	})
}

func TestArgumentsThatTheBaseImageWasGivenAreKept(t *testing.T) {
	base, layout := testISO(t)
	customized := func(layout *Layout, base *os.File, argument string) []byte {
		view := must.Get(layout.Customize(nil, []string{argument}))(t)
		return bytesOf(t, view, base, 0, view.Size())
	}
	prepared := must.Get(os.Create(filepath.Join(t.TempDir(), "prepared.iso")))(t)
	defer func() { _ = prepared.Close() }()
	size := must.Get(prepared.Write(customized(layout, base, "console=ttyS1")))(t)
	if !bytes.Contains(customized(must.Get(ReadLayout(prepared, int64(size)))(t), prepared, "a=b"), []byte("ignition.firstboot console=ttyS1 a=b\n")) {
		t.Error("the earlier argument is lost")
	}
}
