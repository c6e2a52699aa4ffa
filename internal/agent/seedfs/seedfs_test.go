package seedfs

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/wire"
)

func TestTheLimitsFitTheVolume(t *testing.T) {
	var files []wire.File
	for i := range MaxFiles {
		// One byte over whole clusters wastes the most room.
		content := bytes.Repeat([]byte{byte(i)}, MaxBytes/MaxFiles-clusterSize+1)
		files = append(files, wire.File{Name: fmt.Sprintf("%s%02d", strings.Repeat("n", min(i, 62)), i), Content: content})
	}
	volume, err := Build(files, 4096, 1)
	if err != nil || len(volume) > disk.SeedSize {
		t.Fatalf("%d bytes, %v", len(volume), err)
	}
	read, err := Read(bytes.NewReader(volume))
	if err != nil || len(read) != len(files) {
		t.Fatalf("%d files, %v", len(read), err)
	}
	for _, f := range files {
		if !bytes.Equal(read[f.Name], f.Content) {
			t.Errorf("%s differs", f.Name)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for want, files := range map[string][]wire.File{
		`"../x" is not`:    {{Name: "../x"}},
		`"" is not`:        {{}},
		"two files":        {{Name: "user-data"}, {Name: "USER-DATA"}},
		"exceed the limit": {{Name: "a", Content: make([]byte, MaxBytes+1)}},
	} {
		if _, err := Build(files, 512, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
