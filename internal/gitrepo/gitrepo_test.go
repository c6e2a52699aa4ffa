package gitrepo_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/gitrepo/gittest"
	"github.com/rackwake/rackwake/internal/must"
)

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error about %q", err, cause)
	}
}

func branch(name string, pairs ...string) gitrepo.Branch {
	made := gitrepo.Branch{Name: name, Subject: "Add " + name, Files: map[string][]byte{}}
	for i := 0; i < len(pairs); i += 2 {
		made.Files[pairs[i]] = []byte(pairs[i+1])
	}
	return made
}

func TestEachTransportAddsBranchesThatGitAccepts(t *testing.T) {
	for name, remoteOf := range map[string]func(*gittest.Server) gitrepo.Remote{
		"ssh": (*gittest.Server).SSH, "https": (*gittest.Server).HTTPS, "path": func(s *gittest.Server) gitrepo.Remote { return gitrepo.Remote{URL: s.Dir} },
	} {
		t.Run(name, func(t *testing.T) {
			server := gittest.New(t)
			server.Git("symbolic-ref", "HEAD", "refs/heads/trunk")
			repository := must.Get(gitrepo.Open(remoteOf(server), true))(t)
			if refs := must.Get(repository.List(t.Context()))(t); len(refs.Branches) != 0 {
				t.Errorf("an empty repository has %v", refs.Branches)
			}
			// Git orders "a.b" before the folder "a".
			next := branch("next", "a/x", "1\n", "a.b", "2\n", "a0", "")
			next.Parent = must.Get(repository.Create(t.Context(), branch("trunk", "README", "hello\n")))(t)
			id := must.Get(repository.Create(t.Context(), next))(t)
			server.Git("fsck", "--strict")
			server.Git("tag", "-a", "-m", "deployed", "latest", "next")

			_, err := repository.Create(t.Context(), branch("next", "other", "3\n"))
			refused(t, err, "exists")
			refs := must.Get(repository.List(t.Context()))(t)
			if refs.Default != "trunk" || refs.Branches["next"] != id || refs.Tags["latest"] != id || server.Git("rev-parse", "next^") != next.Parent {
				t.Errorf("the refs are %+v", refs)
			}
			server.Git("branch", "-D", "next")
			store := must.Get(repository.Fetch(t.Context(), t.TempDir(), []string{refs.Tags["latest"]}))(t)
			if commit := must.Get(store.Commit(refs.Tags["latest"]))(t); commit.Subject != "Add next" || must.Get(commit.File("a/x"))(t) != "1\n" {
				t.Errorf("the tag leads to %q", commit.Subject)
			}
		})
	}
}

func TestHostKeysAreChecked(t *testing.T) {
	server := gittest.New(t)
	remote := server.SSH()
	list := func(knownHosts string) (*gitrepo.Repository, error) {
		remote := remote
		remote.KnownHosts = knownHosts
		repository := must.Get(gitrepo.Open(remote, false))(t)
		_, err := repository.List(t.Context())
		return repository, err
	}
	first := must.Get(list(""))(t)
	if got := strings.TrimSpace(first.FirstHostKey()); got != remote.KnownHosts {
		t.Errorf("the first key is %q, want %q", got, remote.KnownHosts)
	}
	_, err := list(strings.Replace(remote.KnownHosts, "127.0.0.1", "127.0.0.2", 1))
	refused(t, err, "has no host key for")
	server.ReplaceHostKey()
	_, err = list(remote.KnownHosts)
	refused(t, err, "is not the one in git_known_hosts")
	_, err = first.List(t.Context())
	refused(t, err, "is not the one in git_known_hosts")
}

func TestTheFirstKeyOfAServerWithACertificateWorksAgain(t *testing.T) {
	server := gittest.New(t)
	certificate := server.CertifyHostKey()
	remote := server.SSH()
	remote.KnownHosts = ""
	first := must.Get(gitrepo.Open(remote, false))(t)
	must.Get(first.List(t.Context()))(t)
	pinned := first.FirstHostKey()
	for _, remote.KnownHosts = range []string{pinned, strings.Fields(pinned)[0] + " " + certificate} {
		must.Get(must.Get(gitrepo.Open(remote, false))(t).List(t.Context()))(t)
	}
}

func TestAWorkTreeIsRefusedUnlessItHoldsVersions(t *testing.T) {
	server, clone := gittest.New(t), t.TempDir()
	server.Git("clone", ".", clone)
	_, err := gitrepo.Open(gitrepo.Remote{URL: clone}, true)
	refused(t, err, "is a work tree")
	must.Succeed(t, os.MkdirAll(filepath.Join(clone, "refs", "heads"), 0o700))
	must.Get(gitrepo.Open(gitrepo.Remote{URL: clone}, true))(t)
}

func TestTheSameTroubleReadsTheSame(t *testing.T) {
	listener := must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 1))
			_ = conn.(*net.TCPConn).SetLinger(0)
			_ = conn.Close()
		}
	}()
	repository := must.Get(gitrepo.Open(gitrepo.Remote{URL: "https://" + listener.Addr().String() + "/a.git"}, false))(t)
	_, first := repository.List(t.Context())
	_, second := repository.List(t.Context())
	if refused(t, first, "connection reset"); fmt.Sprint(first) != fmt.Sprint(second) {
		t.Errorf("%v, and then %v", first, second)
	}
}

func TestASecretSavedOnWindowsWorks(t *testing.T) {
	remote := gittest.New(t).SSH()
	saved := func(text string) []byte { return []byte("\ufeff" + strings.ReplaceAll(text+"\n", "\n", "\r\n")) }
	data := map[string][]byte{gitrepo.URLKey: saved(remote.URL), gitrepo.IdentityKey: saved(remote.Identity), gitrepo.KnownHostsKey: saved("# a comment\n" + remote.KnownHosts)}
	must.Get(must.Get(gitrepo.Open(gitrepo.FromSecret(data), false))(t).List(t.Context()))(t)
}

func TestRefusalsNameTheirCause(t *testing.T) {
	server := gittest.New(t)
	ssh, https := server.SSH(), server.HTTPS()
	server.Hook("pre-receive", "echo the branch is frozen; exit 1")
	for cause, remote := range map[string]gitrepo.Remote{
		"git_url is missing":      {},
		"--allow-local-git":       {URL: server.Dir},
		"nor an absolute path":    {URL: "playbooks.git"},
		"use ssh or https":        {URL: "http://me:hunter22@127.0.0.1:1/a.git"},
		"is not a URL":            {URL: "https://me:hunter22@127.0.0.1:port/a.git"},
		"with no passphrase":      {URL: ssh.URL, Identity: "ssh-ed25519 AAAA"},
		"ssh-keyscan":             {URL: ssh.URL, Identity: ssh.Identity, KnownHosts: "only-a-name"},
		"unable to authenticate":  {URL: ssh.URL, Identity: server.SSH().Identity},
		"authentication required": {URL: strings.Replace(https.URL, "//", "//me:hunter22@", 1), CA: https.CA},
		"certificate":             {URL: https.URL, Token: https.Token},
		"the branch is frozen":    ssh,
	} {
		repository, err := gitrepo.Open(remote, false)
		if err == nil {
			_, err = repository.Create(t.Context(), branch("new", "a", "1"))
		}
		if refused(t, err, cause); strings.Contains(fmt.Sprint(err), "hunter22") {
			t.Errorf("%v shows the password", err)
		}
	}
}

func TestDiffIsWhatGitPrints(t *testing.T) {
	server := gittest.New(t)
	repository := must.Get(gitrepo.Open(gitrepo.Remote{URL: server.Dir}, true))(t)
	commit := func(b gitrepo.Branch) *gitrepo.Commit {
		id := must.Get(repository.Create(t.Context(), b))(t)
		return must.Get(must.Get(repository.Fetch(t.Context(), "", nil))(t).Commit(id))(t)
	}
	from := commit(branch("from", "changed", "1\n2\n3\n4\n5\n", "gone", "x\n", "same", "s\n", "shorter", "1\n2\n"))
	to := commit(branch("to", "changed", "0\n1\n3\nfour\nvier\n5\n", "new", "y\nz\n", "same", "s\n", "shorter", "1\n"))
	same := func(line string) string { return line }
	options := gitrepo.DiffOptions{SkipFile: func(string) bool { return false }, Noise: same, Mask: same}
	var want strings.Builder
	for line := range strings.Lines(server.Git("diff", "--unified=0", "from", "to") + "\n") {
		if !strings.HasPrefix(line, "index ") && !strings.Contains(line, " file mode ") {
			want.WriteString(line)
		}
	}
	if got := must.Get(gitrepo.Diff(t.Context(), from, to, options))(t); got != want.String() {
		t.Errorf("got:\n%s\nwant:\n%s", got, &want)
	}
	options.MaxBytes = 150
	got := must.Get(gitrepo.Diff(t.Context(), from, to, options))(t)
	if kept, said := strings.CutSuffix(got, "\n"+gitrepo.CutNotice); !said || len(got) > 150 || !strings.HasPrefix(want.String(), kept+"\n") {
		t.Errorf("the cut diff is:\n%s", got)
	}
}

func TestASilentServerIsHungUpOn(t *testing.T) {
	listener := must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	repository := must.Get(gitrepo.Open(gitrepo.Remote{URL: "ssh://" + listener.Addr().String() + "/a.git", Identity: gittest.New(t).SSH().Identity}, false))(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	_, err := repository.List(ctx)
	refused(t, err, "handshake failed")
}
