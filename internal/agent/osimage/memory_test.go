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
	// With threads, a block's header also states its sizes.
	for _, threads := range []string{"-T1", "-T2"} {
		open := func(dictionary string, memory int64) (Image, error) {
			packed := testenv.Pipe(t, make([]byte, BlockSize), "xz", threads, "--lzma2=preset=0,dict="+dictionary)
			return Fetcher{Client: http.DefaultClient, Memory: memory}.Open(t.Context(), agenttest.Serve(t, []byte(packed)))
		}
		_, err := open("16MiB", 111<<20)
		must.Contain(t, fmt.Sprint(err), "the 47 MiB that this host can spare", "xz -6")
		must.Get(open("16MiB", 112<<20))(t).Close()
		must.Get(open("8MiB", 1))(t).Close()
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
