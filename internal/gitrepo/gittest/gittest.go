// Package gittest serves a bare repository on loopback with git's own programs.
package gittest

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/testenv"
)

// Server is one repository.
type Server struct {
	Dir     string
	t       *testing.T
	program string
	hostKey atomic.Pointer[ssh.Signer]
	// certified, if set, is offered beside it.
	certified atomic.Pointer[ssh.Signer]
}

// New makes an empty repository.
func New(t *testing.T) *Server {
	t.Helper()
	s := &Server{Dir: t.TempDir(), t: t, program: testenv.Tool(t, "git")}
	s.Git("init", "--bare", "--initial-branch=master")
	s.Git("config", "receive.fsckObjects", "true")
	s.Git("config", "http.receivepack", "true")
	s.ReplaceHostKey()
	return s
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), s.program, append([]string{"-c", "user.name=test", "-c", "user.email=test@localhost"}, args...)...)
	command.Dir, command.Env = s.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return command
}

// Git runs git in the repository, and returns what it printed.
func (s *Server) Git(args ...string) string {
	s.t.Helper()
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Hook installs a shell script as one of git's hooks.
func (s *Server) Hook(name, script string) {
	s.t.Helper()
	s.check(os.MkdirAll(filepath.Join(s.Dir, "hooks"), 0o700))
	s.check(os.WriteFile(filepath.Join(s.Dir, "hooks", name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func (s *Server) newKey() (ssh.Signer, string) {
	_, key, err := ed25519.GenerateKey(nil)
	s.check(err)
	signer, err := ssh.NewSignerFromKey(key)
	s.check(err)
	block, err := ssh.MarshalPrivateKey(key, "")
	s.check(err)
	return signer, string(pem.EncodeToMemory(block))
}

// ReplaceHostKey makes the server look like another to those who connect later.
func (s *Server) ReplaceHostKey() {
	key, _ := s.newKey()
	s.hostKey.Store(&key)
}

// CertifyHostKey makes the server also offer a certificate of its key, and returns that as text.
func (s *Server) CertifyHostKey() string {
	authority, _ := s.newKey()
	key := *s.hostKey.Load()
	certificate := &ssh.Certificate{Key: key.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"}, ValidBefore: ssh.CertTimeInfinity}
	s.check(certificate.SignCert(rand.Reader, authority))
	certified, err := ssh.NewCertSigner(certificate, key)
	s.check(err)
	s.certified.Store(&certified)
	return string(ssh.MarshalAuthorizedKey(certificate))
}

// SSH serves the repository to one new key.
func (s *Server) SSH() gitrepo.Remote {
	s.t.Helper()
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0")
	s.check(err)
	s.t.Cleanup(func() { _ = listener.Close() })
	user, identity := s.newKey()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serveSSH(conn, user.PublicKey())
		}
	}()
	address := listener.Addr().String()
	return gitrepo.Remote{URL: "ssh://git@" + address + "/playbooks.git", Identity: identity, KnownHosts: knownhosts.Line([]string{address}, (*s.hostKey.Load()).PublicKey())}
}

func (s *Server) serveSSH(conn net.Conn, allowed ssh.PublicKey) {
	defer conn.Close()
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), allowed.Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(*s.hostKey.Load())
	if certified := s.certified.Load(); certified != nil {
		config.AddHostKey(*certified)
	}
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		if channel, requests, err := offered.Accept(); err == nil {
			go s.serveSession(channel, requests)
		}
	}
}

func (s *Server) serveSession(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var asked struct{ Command string }
		known := request.Type == "exec" && ssh.Unmarshal(request.Payload, &asked) == nil
		if _ = request.Reply(known, nil); !known {
			continue
		}
		service, _, _ := strings.Cut(strings.TrimPrefix(asked.Command, "git-"), " ")
		command := s.command(service, ".")
		command.Stdout, command.Stderr = channel, channel.Stderr()
		// With Stdin set, Run would wait for the client to close its side.
		if input, err := command.StdinPipe(); err == nil {
			go func() { _, _ = io.Copy(input, channel); _ = input.Close() }()
		}
		var status struct{ Code uint32 }
		if command.Run() != nil {
			status.Code = 1
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
		return
	}
}

// HTTPS serves the repository to one token.
func (s *Server) HTTPS() gitrepo.Remote {
	const token = "token-of-the-test"
	backend := &cgi.Handler{Path: s.program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(s.Dir), "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	s.t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return gitrepo.Remote{URL: server.URL + "/" + filepath.Base(s.Dir), Token: token, CA: string(ca)}
}
