//go:build linux

package live

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"

	"golang.org/x/crypto/ssh"

	"github.com/rackwake/rackwake/internal/agent/sshd"
)

const (
	hostKeyPath = "/run/rackwake/host-key"
	greeting    = "echo 'This is the Rackwake discovery image, and you are root. The log is " + LogPath + ".'\n"
	// The shell is root's already, and habits from CoreOS should work.
	sudoScript = "#!/bin/sh\n[ \"$1\" = -i ] && shift\n[ $# = 0 ] && set -- sh\nexec \"$@\"\n"
)

// serveSSH starts the server, and returns the console's line about it.
func serveSSH(ctx context.Context, keys []string, log *slog.Logger) (string, error) {
	key, err := hostKey()
	if err != nil {
		return "", err
	}
	if output, err := exec.Command("/bin/busybox", "--install", "-s", "/bin").CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot set up the shell: %w: %s", err, output)
	}
	_ = os.Symlink(initPath, "/sbin/rackwake-agent") // After a restart it is there.
	if err := errors.Join(os.WriteFile("/root/.profile", []byte(greeting), 0o644), os.WriteFile("/sbin/sudo", []byte(sudoScript), 0o755)); err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", ":22")
	if err != nil {
		return "", err
	}
	server := &sshd.Server{HostKey: key, Keys: keys, Shell: "/bin/sh", Dir: "/root", Env: environment, Log: log}
	go server.Serve(ctx, listener)
	return fmt.Sprintf("user %s, host key %s", sshd.User, ssh.FingerprintSHA256(key.PublicKey())), nil
}

// hostKey is new for every boot, since an image is shared by many hosts.
func hostKey() (ssh.Signer, error) {
	seed, err := os.ReadFile(hostKeyPath)
	if err != nil || len(seed) != ed25519.SeedSize {
		seed = make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(seed) // It never fails.
		if err := os.WriteFile(hostKeyPath, seed, 0o600); err != nil {
			return nil, err
		}
	}
	return ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed))
}
