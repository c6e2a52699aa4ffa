package osimage

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/must"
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
