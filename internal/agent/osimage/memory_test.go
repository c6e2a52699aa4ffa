package osimage

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

func TestAWindowThatTheHostCannotHoldIsRefusedAtTheStart(t *testing.T) {
	var packed bytes.Buffer
	encoder := must.Get(zstd.NewWriter(&packed, zstd.WithWindowSize(32<<20)))(t)
	must.Get(encoder.Write(make([]byte, 2*BlockSize)))(t)
	must.Succeed(t, encoder.Close())
	image := agenttest.Serve(t, packed.Bytes())

	_, err := Fetcher{Client: http.DefaultClient, Memory: 90 << 20}.Open(t.Context(), image)
	must.Contain(t, fmt.Sprint(err), "the 26 MiB that this host can spare")
	for _, memory := range []int64{96 << 20, 0} {
		must.Get(Fetcher{Client: http.DefaultClient, Memory: memory}.Open(t.Context(), image))(t).Close()
	}
}

func TestADictionaryThatTheHostCannotHoldIsRefusedAtTheStart(t *testing.T) {
	// With threads, xz states each block's sizes, and a block fills no more of the dictionary than its own.
	for _, c := range []struct {
		threads string
		size    int
		refused bool
	}{{"-T1", BlockSize, true}, {"-T2", 13 * BlockSize, true}, {"-T2", 11 * BlockSize, false}} {
		image := agenttest.Serve(t, []byte(testenv.Pipe(t, make([]byte, c.size), "xz", c.threads, "--lzma2=preset=0,dict=16MiB")))
		if opened, err := (Fetcher{Client: http.DefaultClient, Memory: 76 << 20}).Open(t.Context(), image); c.refused {
			must.Contain(t, fmt.Sprint(err), "the 12 MiB that this host can spare", "xz -6")
		} else {
			must.Get(opened, err)(t).Close()
		}
		must.Get(Fetcher{Client: http.DefaultClient, Memory: 80 << 20}.Open(t.Context(), image))(t).Close()
	}
}

func TestAnXZHeaderThatIsCutShortStatesNoDictionary(t *testing.T) {
	header := []byte(testenv.Pipe(t, make([]byte, BlockSize), "xz", "-T2", "-0"))[12:]
	whole := bytes.Index(header, []byte("\x21\x01")) + 3
	for length := range whole {
		if size := dictionaryOf(header[:length]); size != 0 {
			t.Errorf("%d of %d bytes give %d", length, whole, size)
		}
	}
	if size := dictionaryOf(header[:whole]); size != 256<<10 {
		t.Errorf("xz -0 has a dictionary of %d bytes", size)
	}
}
