//go:build linux

package network

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
)

func TestAResolverFileThatCouldNotBeWrittenIsTriedAgain(t *testing.T) {
	m := &manager{Options: Options{ResolvConf: filepath.Join(t.TempDir(), "resolv.conf")}}
	servers, obstacle := []netip.Addr{netip.MustParseAddr("192.0.2.53")}, m.ResolvConf+".new"
	if err := os.Mkdir(obstacle, 0o700); err != nil {
		t.Fatal(err)
	}
	failure := m.writeResolver(servers, nil)
	if _, err := os.Stat(m.ResolvConf); failure == nil || err == nil {
		t.Fatalf("what was not written is in place, or nothing failed: %v", failure)
	}
	err := errors.Join(os.Remove(obstacle), m.writeResolver(servers, nil))
	if text, _ := os.ReadFile(m.ResolvConf); err != nil || string(text) != "options timeout:2\nnameserver 192.0.2.53\n" {
		t.Errorf("the file holds %q: %v", text, err)
	}
}
