//go:build linux

package sshd

import (
	"crypto/ed25519"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

func key(t *testing.T, seed byte) (ssh.Signer, string) {
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(append(make([]byte, ed25519.SeedSize-1), seed)))
	must.Succeed(t, err)
	return signer, string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}

func TestLoginsAndSessions(t *testing.T) {
	hostKey, _ := key(t, 0)
	allowed, allowedLine := key(t, 1)
	restricted, restrictedLine := key(t, 2)
	stranger, _ := key(t, 3)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	server := &Server{
		HostKey: hostKey, Keys: []string{allowedLine, `command="true" ` + restrictedLine}, Log: slog.New(slog.DiscardHandler),
		Shell: testenv.Tool(t, "sh"), Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")},
	}
	go server.Serve(t.Context(), listener)
	dial := func(user string, key ssh.Signer) (*ssh.Client, error) {
		return ssh.Dial("tcp", listener.Addr().String(), &ssh.ClientConfig{User: user, Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: ssh.FixedHostKey(hostKey.PublicKey())})
	}
	for name, try := range map[string]struct {
		user string
		key  ssh.Signer
	}{"root": {"root", allowed}, "a stranger": {User, stranger}, "a key with options": {User, restricted}} {
		if _, err := dial(try.user, try.key); err == nil || !strings.Contains(err.Error(), "unable to authenticate") {
			t.Errorf("%s: %v", name, err)
		}
	}

	client, err := dial(User, allowed)
	must.Succeed(t, err)
	defer client.Close()
	if _, err := client.Dial("tcp", listener.Addr().String()); err == nil {
		t.Error("a port was forwarded")
	}
	session, err := client.NewSession()
	must.Succeed(t, err)
	session.Stdin = strings.NewReader("piped")
	output, err := session.Output("cat; exit 7")
	if exit, ok := errors.AsType[*ssh.ExitError](err); !ok || exit.ExitStatus() != 7 || string(output) != "piped" {
		t.Errorf("got %q and %v", output, err)
	}

	session, err = client.NewSession()
	must.Succeed(t, err)
	must.Succeed(t, session.RequestPty("vt100", 31, 97, nil))
	if output, err := session.Output("stty size; echo $TERM"); err != nil || string(output) != "31 97\r\nvt100\r\n" {
		t.Errorf("on a terminal, got %q and %v", output, err)
	}
}
