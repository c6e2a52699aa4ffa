// Package agenttest makes disk images for the tests of the agent's packages.
package agenttest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/diskfs/go-diskfs/partition/gpt"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

const mib = 1 << 20

// Figures of the image that Image returns.
const (
	ImageSize = 10 * mib
	RootStart = 2 * mib
	DataEnd   = 9 * mib
)

// Image returns a small disk laid out like a cloud image: root is partition 1
// but comes last, and has a stretch of zeros. Its GPT is by another library
// than the agent's.
func Image(t testing.TB, sectorSize int) []byte { return image(t, sectorSize, "esp") }

// BootImage is Image with its first partition named as CoreOS names the one for Ignition.
func BootImage(t testing.TB, sectorSize int) []byte { return image(t, sectorSize, "boot") }

func image(t testing.TB, sectorSize int, firstName string) []byte {
	t.Helper()
	data := make([]byte, ImageSize)
	random := rand.NewChaCha8([32]byte{1})
	for _, part := range [][]byte{data[:440], data[64<<10 : 96<<10], data[mib : 3*mib+5000], data[7*mib : 8*mib], data[DataEnd-100 : DataEnd]} {
		_, _ = random.Read(part) // It never fails.
	}
	path := filepath.Join(t.TempDir(), "image.raw")
	must.Succeed(t, os.WriteFile(path, data, 0o600))
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	must.Succeed(t, err)
	lba := func(offset int) uint64 { return uint64(offset / sectorSize) }
	table := &gpt.Table{
		LogicalSectorSize: sectorSize, PhysicalSectorSize: sectorSize, ProtectiveMBR: true,
		GUID: "11111111-2222-4333-8444-555555555555",
		Partitions: []*gpt.Partition{
			{Index: 1, Start: lba(RootStart), End: lba(DataEnd) - 1, Type: gpt.LinuxFilesystem, Name: "root", GUID: "11111111-2222-4333-8444-000000000001"},
			{Index: 15, Start: lba(mib), End: lba(RootStart) - 1, Type: gpt.EFISystemPartition, Name: firstName, GUID: "11111111-2222-4333-8444-000000000015"},
		},
	}
	must.Succeed(t, table.Write(f, ImageSize))
	must.Succeed(t, f.Close())
	data, err = os.ReadFile(path)
	must.Succeed(t, err)
	return data
}

// Digest returns the SHA-256 of data in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Handler serves data, with ranges.
func Handler(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// Serve serves data on loopback until the test ends.
func Serve(t testing.TB, data []byte) wire.OSImage {
	return ServeWith(t, data, Handler(data))
}

// ServeWith is Serve with a handler that may misbehave.
func ServeWith(t testing.TB, data []byte, handler http.HandlerFunc) wire.OSImage {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { Stop(server) })
	return wire.OSImage{URL: server.URL + "/os.img", SHA256: Digest(data)}
}

// Stop cuts open downloads first, since Close alone waits without end for a client that has stopped reading.
func Stop(server *httptest.Server) {
	server.CloseClientConnections()
	server.Close()
}
