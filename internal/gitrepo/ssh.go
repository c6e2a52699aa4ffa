package gitrepo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// The Secret alone says where to connect, whatever the account's ~/.ssh/config holds.
func init() { gitssh.DefaultSSHConfig = nil }

// hostKeys checks a server's key against known ones, or else against the first that it met.
type hostKeys struct {
	known *knownhosts.HostKeyDB

	mu    sync.Mutex
	first ssh.PublicKey
	line  string
}

func (h *hostKeys) check(host string, address net.Addr, key ssh.PublicKey) error {
	changed := fmt.Errorf("the host key %s is not the one in %s; if the server's key was replaced, correct that entry", ssh.FingerprintSHA256(key), KnownHostsKey)
	if h.known != nil {
		switch err := h.known.HostKeyCallback()(host, address, key); {
		case knownhosts.IsHostKeyChanged(err):
			return changed
		case knownhosts.IsHostUnknown(err):
			return fmt.Errorf("%s has no host key for %s; add it", KnownHostsKey, knownhosts.Normalize(host))
		default:
			return err
		}
	}
	// A certificate on a plain line would never match, and is renewed besides.
	if certificate, is := key.(*ssh.Certificate); is {
		key = certificate.Key
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.first == nil {
		h.first, h.line = key, knownhosts.Line([]string{host}, key)+"\n"
	}
	if !bytes.Equal(h.first.Marshal(), key.Marshal()) {
		return changed
	}
	return nil
}

// FirstHostKey returns the known_hosts line of a key that was trusted because none was known. The caller must keep it.
func (r *Repository) FirstHostKey() string {
	if r.hostKeys == nil {
		return ""
	}
	r.hostKeys.mu.Lock()
	defer r.hostKeys.mu.Unlock()
	return r.hostKeys.line
}

type keyAuth struct{ config ssh.ClientConfig }

func (keyAuth) Name() string   { return gitssh.PublicKeysName }
func (keyAuth) String() string { return gitssh.PublicKeysName }

func (a keyAuth) ClientConfig() (*ssh.ClientConfig, error) { return &a.config, nil }

func sshAuth(remote Remote, endpoint *transport.Endpoint) (transport.AuthMethod, *hostKeys, error) {
	signer, err := ssh.ParsePrivateKey([]byte(remote.Identity))
	if err != nil {
		return nil, nil, errors.New(IdentityKey + " must hold an SSH private key with no passphrase")
	}
	keys := &hostKeys{}
	config := ssh.ClientConfig{User: cmp.Or(endpoint.User, remote.User, "git"), Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: keys.check, Timeout: 20 * time.Second}
	if remote.KnownHosts != "" {
		if keys.known, err = parseKnownHosts(remote.KnownHosts); err != nil {
			return nil, nil, err
		}
		// A server with several keys must show one of a known type.
		config.HostKeyAlgorithms = keys.known.HostKeyAlgorithms(net.JoinHostPort(strings.Trim(endpoint.Host, "[]"), strconv.Itoa(cmp.Or(endpoint.Port, gitssh.DefaultPort))))
	}
	return keyAuth{config}, keys, nil
}

// parseKnownHosts goes through a file, since the library reads nothing else.
func parseKnownHosts(text string) (*knownhosts.HostKeyDB, error) {
	file, err := os.CreateTemp("", "rackwake-known-hosts-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(withPlainKeys(text) + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	known, err := knownhosts.NewDB(file.Name())
	if err != nil {
		return nil, fmt.Errorf("%s must hold lines as ssh-keyscan prints them: %s", KnownHostsKey, strings.ReplaceAll(err.Error(), file.Name()+":", "line "))
	}
	return known, nil
}

// withPlainKeys replaces each certificate that stands where a key should, since that would never match.
func withPlainKeys(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		marker, _, key, _, _, _ := ssh.ParseKnownHosts([]byte(line)) // The library names a bad line.
		if certificate, is := key.(*ssh.Certificate); is && marker == "" {
			lines[i] = strings.Fields(line)[0] + " " + strings.TrimSpace(string(ssh.MarshalAuthorizedKey(certificate.Key)))
		}
	}
	return strings.Join(lines, "\n")
}
