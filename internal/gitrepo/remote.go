// Package gitrepo reads and adds branches of a remote git repository. It runs no other program, and never moves a ref.
package gitrepo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/plumbing/transport/server"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"

	"github.com/rackwake/rackwake/internal/usertext"
)

// Keys of the Secret that describes a remote.
const (
	URLKey        = "git_url"
	IdentityKey   = "git_ssh_identity"
	KnownHostsKey = "git_known_hosts"
	UserKey       = "git_username"
	TokenKey      = "git_token"
	// apiKeyKey is another name for TokenKey.
	apiKeyKey = "git_api_key"
)

// Remote says where a repository is, and how to get in.
type Remote struct {
	URL, User, Token, Identity string
	// KnownHosts has the format of OpenSSH's file. If it is empty, the first key that is met is trusted.
	KnownHosts string
	// CA holds certificates to trust besides the system's.
	CA string
}

// FromSecret reads a Secret's data.
func FromSecret(data map[string][]byte) Remote {
	text := func(key string) string { return strings.TrimSpace(string(usertext.Clean(data[key]))) }
	return Remote{URL: text(URLKey), User: text(UserKey), Token: cmp.Or(text(TokenKey), text(apiKeyKey)), Identity: text(IdentityKey), KnownHosts: text(KnownHostsKey)}
}

// Repository is a remote that has been checked. Its methods connect anew, and are for one goroutine.
type Repository struct {
	endpoint  *transport.Endpoint
	transport transport.Transport
	auth      transport.AuthMethod
	hostKeys  *hostKeys
	token     string
}

// Open checks a remote without connecting. A path on this machine must be allowed.
func Open(remote Remote, allowLocal bool) (*Repository, error) {
	if remote.URL == "" {
		return nil, errors.New(URLKey + " is missing")
	}
	endpoint, err := transport.NewEndpoint(remote.URL)
	if err != nil {
		// The parser's message would repeat a password in the URL.
		return nil, errors.New(URLKey + " is not a URL; write ssh://git@HOST/PATH, git@HOST:PATH or https://HOST/PATH")
	}
	r := &Repository{endpoint: endpoint}
	switch endpoint.Protocol {
	case "ssh":
		r.transport, endpoint.Proxy.URL = gitssh.DefaultClient, dialerScheme+"://"
		r.auth, r.hostKeys, err = sshAuth(remote, endpoint)
	case "https":
		r.transport, r.token, endpoint.CaBundle = githttp.DefaultClient, cmp.Or(remote.Token, endpoint.Password, endpoint.User), []byte(remote.CA)
		if r.token != "" {
			r.auth = &githttp.BasicAuth{Username: cmp.Or(remote.User, endpoint.User, "git"), Password: r.token}
		}
		endpoint.User = ""
	case "file":
		r.transport = server.NewClient(server.DefaultLoader)
		if !filepath.IsAbs(strings.TrimPrefix(remote.URL, "file://")) {
			err = errors.New(URLKey + " is neither a URL nor an absolute path")
		} else if !allowLocal {
			err = errors.New(URLKey + " is a local path, which needs the flag --allow-local-git")
		} else if isWorkTree(endpoint.Path) {
			err = errors.New(URLKey + ` is a work tree; name a repository that "git init --bare" made`)
		}
	default:
		err = fmt.Errorf("%s has the scheme %q; use ssh or https, since the files hold passwords", URLKey, endpoint.Protocol)
	}
	endpoint.Password = ""
	return r, err
}

// isWorkTree finds a folder in which the library would keep versions where git never looks. One that has some stays usable.
func isWorkTree(path string) bool {
	_, noGit := os.Stat(filepath.Join(path, ".git"))
	_, noVersions := os.Stat(filepath.Join(path, "refs", "heads"))
	return noGit == nil && noVersions != nil
}

// ID identifies the repository, whoever signs in to it.
func (r *Repository) ID() string {
	sum := sha256.Sum256([]byte(r.String()))
	return hex.EncodeToString(sum[:12])
}

// String returns the repository's place, with no credential.
func (r *Repository) String() string {
	place := *r.endpoint
	place.User = ""
	return place.String()
}

func (r *Repository) explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	text := usertext.Steady(err.Error())
	if r.token != "" {
		text = strings.ReplaceAll(text, r.token, "***")
	}
	if errors.Is(err, transport.ErrRepositoryNotFound) && r.endpoint.Protocol == "file" {
		text += `; make it with "git init --bare"`
	}
	return fmt.Errorf("cannot %s %s: %s", doing, r, usertext.Printable(text, 600))
}

// connect opens a session unless the context ends first, since an SSH handshake does not heed it.
func connect[S transport.Session](ctx context.Context, r *Repository, open func(*transport.Endpoint, transport.AuthMethod) (S, error)) (S, error) {
	type opened struct {
		session S
		err     error
	}
	result := make(chan opened)
	go func() {
		session, err := open(r.endpoint, r.auth)
		select {
		case result <- opened{session, err}:
		case <-ctx.Done():
			if err == nil {
				_ = session.Close()
			}
		}
	}()
	select {
	case got := <-result:
		return got.session, got.err
	case <-ctx.Done():
		return *new(S), context.Cause(ctx)
	}
}
