package operations_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func TestISOIsWrittenThroughALinkAndOnlyToAFile(t *testing.T) {
	t.Parallel()
	s, dir := startHub(t, rig.Options{}), t.TempDir()
	image := s.fetch(s.furnish().Status.ISODownloadURL).Body
	file, link := filepath.Join(dir, "served.iso"), filepath.Join(t.TempDir(), "lab.iso")
	must.Succeed(t, os.WriteFile(file, []byte("old"), 0o600))
	must.Succeed(t, os.Symlink(file, link))
	s.run("iso", "-n", namespace, "-o", link)
	if must.Get(os.Readlink(link))(t) != file || !bytes.Equal(must.Get(os.ReadFile(file))(t), image) {
		t.Error("the image is not in the file that the link names")
	}
	s.refuses("copy that to a device with dd", "iso", "-n", namespace, "-o", dir)
}
