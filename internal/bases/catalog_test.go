package bases

import (
	"os"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/blob"
	"github.com/rackwake/rackwake/internal/must"
)

func TestAProgramInGoIsToldFromOtherStoredFiles(t *testing.T) {
	c := &Catalog{Blobs: must.Get(blob.Open(t.TempDir()))(t)}
	program, kernel := must.Get(c.importFile(os.Args[0]))(t), must.Get(c.Blobs.Import(strings.NewReader("\x7fELF, and no more")))(t)
	if !c.IsAgent(program) || c.IsAgent(kernel) {
		t.Errorf("the program gives %t, and the kernel %t", c.IsAgent(program), c.IsAgent(kernel))
	}
}
