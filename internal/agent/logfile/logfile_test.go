package logfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestNewestWholeLinesAreKept(t *testing.T) {
	const limit = 100
	path, all := t.TempDir()+"/run/agent.log", "\n"
	for n := range 60 {
		// Each line comes after a restart.
		log, err := Open(path, limit)
		if err != nil {
			t.Fatal(err)
		}
		line := fmt.Sprintln("line", n)
		if written, err := log.Write([]byte(line)); err != nil || written != len(line) {
			t.Fatalf("wrote %d bytes: %v", written, err)
		}
		all += line
		if kept := string(log.Bytes()); len(kept) > limit || len(kept) < min(len(all)-1, limit/3) || !strings.HasSuffix(all, "\n"+kept) {
			t.Fatalf("after line %d it holds %q", n, kept)
		}
		log.Close()
	}
}
