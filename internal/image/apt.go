package image

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	debianRelease = "bookworm"
	debianMirror  = "http://deb.debian.org"
	debianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
	// cacheLife bounds how long a build can miss a security update.
	cacheLife = 24 * time.Hour
)

// aptSettings come after the machine's own, whose proxies stay and whose hooks go.
const aptSettings = `#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Sandbox::User "root";
APT::Update::Error-Mode "any";
Acquire::Languages "none";
Acquire::Retries "3";
`

var kernelDependency = regexp.MustCompile(`Depends: (linux-image-\d\S+)`)

func (o Options) obtainDebs(ctx context.Context, t target) ([]deb, error) {
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		return nil, errors.New("dpkg-deb is not installed; install the package dpkg")
	}
	if o.DebsDir != "" {
		return findDebs(o.DebsDir, t)
	}
	cache := o.CacheDir
	if cache == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("no cache folder; set XDG_CACHE_HOME: %w", err)
		}
		cache = filepath.Join(base, "rackwake")
	}
	dir, err := filepath.Abs(filepath.Join(cache, "debs", debianRelease+"-"+t.debian))
	if err != nil {
		return nil, err
	}
	cached, cacheErr := findDebs(dir, t)
	if info, err := os.Stat(dir); err == nil && cacheErr == nil && time.Since(info.ModTime()).Abs() < cacheLife {
		o.say("Using the packages in %s", dir)
		return cached, nil
	}
	o.say("Fetching Debian %s's packages for %s into %s", debianRelease, t.name, dir)
	if err := fetch(ctx, cmp.Or(o.Mirror, debianMirror), t, dir); err != nil {
		if cacheErr != nil || ctx.Err() != nil {
			return nil, fmt.Errorf("cannot fetch Debian's packages: %w", err)
		}
		o.say("Using the packages of an earlier build, since fetching failed: %v", err)
	}
	return findDebs(dir, t)
}

// fetch replaces dir with the current packages. It keeps apt's state to itself,
// so it needs no root and ignores which distribution the machine runs.
func fetch(ctx context.Context, mirror string, t target, dir string) error {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return errors.New("apt-get is not installed; download the packages elsewhere and name their folder with --debs")
	}
	if _, err := os.Stat(debianKeyring); err != nil {
		return errors.New("their signatures cannot be checked; install the package debian-archive-keyring")
	}
	if strings.ContainsAny(mirror, " \t\r\n#") || !strings.Contains(mirror, ":/") {
		return fmt.Errorf("the mirror %q is not a URL", mirror)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	state, err := os.MkdirTemp(filepath.Dir(dir), ".apt-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(state)
	apt, err := newApt(state, strings.TrimRight(mirror, "/"), t)
	if err != nil {
		return err
	}
	if _, err := apt.run(ctx, "apt-get", "-q", "update"); err != nil {
		return err
	}
	depends, err := apt.run(ctx, "apt-cache", "depends", "linux-image-"+t.debian)
	if err != nil {
		return err
	}
	kernel := kernelDependency.FindStringSubmatch(depends)
	if kernel == nil {
		return fmt.Errorf("linux-image-%s names no kernel package", t.debian)
	}
	if _, err := apt.run(ctx, "apt-get", slices.Concat([]string{"-q", "download", kernel[1]}, t.packages())...); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(apt.downloads, dir)
}

type apt struct {
	options   []string
	downloads string
}

func newApt(state, mirror string, t target) (*apt, error) {
	in := func(name string) string { return filepath.Join(state, name) }
	source := func(archive, suite string) string {
		return fmt.Sprintf("deb [arch=%s signed-by=%s target=Packages] %s/%s %s main non-free-firmware\n", t.debian, debianKeyring, mirror, archive, suite)
	}
	err := errors.Join(
		os.MkdirAll(in("lists/partial"), 0o755), os.MkdirAll(in("cache/archives/partial"), 0o755),
		os.Mkdir(in("none"), 0o755), os.Mkdir(in("debs"), 0o755),
		os.WriteFile(in("empty"), nil, 0o644), os.WriteFile(in("apt.conf"), []byte(aptSettings), 0o644),
		os.WriteFile(in("sources.list"), []byte(source("debian", debianRelease)+source("debian-security", debianRelease+"-security")), 0o644),
	)
	a := &apt{options: []string{"-c", in("apt.conf")}, downloads: in("debs")}
	for _, setting := range []string{
		"APT::Architecture=" + t.debian, "APT::Architectures::=" + t.debian,
		"Dir::State=" + state, "Dir::State::lists=" + in("lists"), "Dir::State::status=" + in("empty"),
		"Dir::Cache=" + in("cache"), "Dir::Cache::pkgcache=pkgcache.bin",
		"Dir::Etc::SourceList=" + in("sources.list"), "Dir::Etc::SourceParts=" + in("none"),
		"Dir::Etc::Preferences=" + in("empty"), "Dir::Etc::PreferencesParts=" + in("none"),
	} {
		a.options = append(a.options, "-o", setting)
	}
	return a, err
}

func (a *apt) run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, slices.Concat(a.options, args)...)
	var complaints bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = a.downloads, append(os.Environ(), "LC_ALL=C"), &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s; check the network, or name a folder of packages with --debs", program, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return string(output), nil
}
