//go:build vm

// Package packages_test installs what "make dist" built, outside the checkout, and boots a guest from each.
package packages_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/version"
	"github.com/rackwake/rackwake/test/rig"
)

const (
	prefixVariable = "RACKWAKE_TEST_PREFIX"
	hostID         = "7d1f3c52-9a64-4e0b-8c27-5b3e1a9f0d46"
)

func TestMain(m *testing.M) {
	netns.Enter(guest.Prepare(guest.Plain, guest.Node), installFromClone)
	defer os.RemoveAll(os.Getenv(prefixVariable))
	m.Run()
}

// installFromClone runs before the namespace is entered, since a build may fetch.
func installFromClone() error {
	prefix, err := os.MkdirTemp("", "rackwake-prefix-")
	if err != nil {
		return err
	}
	clone := filepath.Join(prefix, "clone")
	for _, words := range [][]string{{"git", "clone", "--quiet", "file://" + rig.Checkout(""), clone}, {"make", "-C", clone, "install", "PREFIX=" + prefix}} {
		if out, err := exec.CommandContext(context.Background(), words[0], words[1:]...).CombinedOutput(); err != nil {
			return errors.Join(fmt.Errorf("%v: %w\n%s", words, err, out), os.RemoveAll(prefix))
		}
	}
	return errors.Join(os.RemoveAll(clone), os.Setenv(prefixVariable, prefix))
}

// built returns a file of dist/, whose name has the version in place of a star.
func built(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv("RACKWAKE_DIST") == "" {
		t.Fatal(`RACKWAKE_DIST is not set; run "make test-dist"`)
	}
	return filepath.Join(os.Getenv("RACKWAKE_DIST"), strings.Replace(name, "*", version.Version, 1))
}

// discovers runs an installed hub, which must find its own image. It returns the guest's Agent.
func discovers(t *testing.T, firmware qemu.Firmware, program string, env ...string) *v1beta1.Agent {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	dir := t.TempDir()
	t.Chdir(dir)
	hub := must.Get(rig.Start(ctx, rig.Options{Program: program, Dir: dir, Advertise: netns.HostAddress, Env: env}))(t)
	defer hub.Process.Kill()
	key := client.ObjectKey{Namespace: "default", Name: "default"}
	infraEnv := must.Get(rig.Await(ctx, hub, key, func(e *v1beta1.InfraEnv) bool { return len(e.Status.Conditions) > 0 }))(t)
	if infraEnv.Status.ISODownloadURL == "" {
		t.Fatal(infraEnv.Status.Conditions)
	}
	iso := filepath.Join(dir, "served.iso")
	must.Succeed(t, hub.Download(ctx, infraEnv.Status.ISODownloadURL, iso))
	vm := must.Get(qemu.Start(ctx, qemu.Config{Dir: dir, Firmware: firmware, UUID: hostID, ISO: qemu.ISO{Path: iso}, NICs: []qemu.NIC{{MAC: "52:54:00:aa:00:07"}}}))(t)
	defer vm.Stop()
	key.Name = hostID
	agent, err := rig.Await(ctx, hub, key, func(a *v1beta1.Agent) bool { return len(a.Status.Inventory.Interfaces) > 0 })
	if err != nil {
		t.Fatalf("%v\nThe console ends:\n%s", err, proc.Tail(vm.Console(), 40))
	}
	must.Succeed(t, vm.WaitFor(ctx, key.String()))
	return agent
}

const withInfraEnv = "RACKWAKE_DEFAULT_INFRAENV=true"

func TestInstallFromAClone(t *testing.T) {
	discovers(t, qemu.BIOS, filepath.Join(os.Getenv(prefixVariable), "bin", "rackwake"), withInfraEnv)
}

func TestTarball(t *testing.T) {
	dir := t.TempDir()
	testenv.RunIn(t, dir, "tar", "--strip-components=1", "-xf", built(t, "rackwake-*-linux-amd64.tar.gz"))
	licences := string(must.Get(os.ReadFile(filepath.Join(dir, "share/doc/rackwake/THIRD-PARTY-LICENSES")))(t))
	for part := range strings.SplitSeq(strings.TrimPrefix(licences, "\n======== "), "\n======== ") {
		if module, text, _ := strings.Cut(part, "\n"); len(text) < 100 {
			t.Errorf("%q has no licence", module)
		}
	}
	discovers(t, qemu.BIOS, filepath.Join(dir, "bin", "rackwake"), withInfraEnv)
}

func TestDeb(t *testing.T) {
	root := t.TempDir()
	must.Succeed(t, os.MkdirAll(filepath.Join(root, "var/lib/dpkg"), 0o750))
	dpkg := func(args ...string) {
		testenv.RunIn(t, root, "dpkg", append([]string{"--root", root, "--log", os.DevNull, "--force-script-chrootless", "--force-not-root", "--force-bad-path"}, args...)...)
	}
	dpkg("--install", built(t, "rackwake_*_amd64.deb"))
	program := filepath.Join(root, "usr/bin/rackwake")
	unit := strings.Replace(string(must.Get(os.ReadFile(filepath.Join(root, "lib/systemd/system/rackwake.service")))(t)), "=/usr/bin/rackwake up\n", "="+program+" up\n", 1)
	must.Succeed(t, os.WriteFile(filepath.Join(root, "rackwake.service"), []byte(unit), 0o600))
	complaints, err := testenv.Command(t, "systemd-analyze", "verify", "--man=no", filepath.Join(root, "rackwake.service")).CombinedOutput()
	if err != nil || strings.Contains(string(complaints), "rackwake.service:") {
		t.Errorf("%v\n%s", err, complaints)
	}
	var settings []string
	for line := range strings.Lines(string(must.Get(os.ReadFile(filepath.Join(root, "etc/default/rackwake")))(t))) {
		if strings.HasPrefix(line, "RACKWAKE_") {
			settings = append(settings, strings.TrimSpace(line))
		}
	}
	discovers(t, qemu.BIOS, program, settings...)

	data := filepath.Join(root, "var/lib/rackwake")
	must.Succeed(t, os.Mkdir(data, 0o700))
	dpkg("--purge", "rackwake")
	if _, err := os.Stat(program); err == nil {
		t.Error("a purge left the program")
	}
	must.Get(os.Stat(data))(t)
}

func TestHubImage(t *testing.T) {
	dir, archive := t.TempDir(), "oci-archive:"+built(t, "rackwake-*-amd64.oci.tar")
	var image struct{ Config struct{ Entrypoint []string } }
	must.Succeed(t, json.Unmarshal([]byte(testenv.RunIn(t, dir, "skopeo", "inspect", "--config", archive)), &image))
	// The copy checks every digest.
	testenv.RunIn(t, dir, "skopeo", "--insecure-policy", "copy", archive, "dir:blobs")
	var manifest struct{ Layers []struct{ Digest string } }
	must.Succeed(t, json.Unmarshal(must.Get(os.ReadFile(filepath.Join(dir, "blobs/manifest.json")))(t), &manifest))
	for _, layer := range manifest.Layers {
		testenv.RunIn(t, dir, "tar", "-xf", "blobs/"+strings.TrimPrefix(layer.Digest, "sha256:"))
	}
	must.Get(os.Stat(filepath.Join(dir, "etc/ssl/certs/ca-certificates.crt")))(t)
	discovers(t, qemu.BIOS, filepath.Join(dir, image.Config.Entrypoint[0]), withInfraEnv)
}

func TestChecksumsCoverEveryFileAndTheChartNamesThisVersion(t *testing.T) {
	dir := built(t, "")
	if got, files := strings.Count(testenv.RunIn(t, dir, "sha256sum", "--check", "SHA256SUMS"), ": OK"), must.Get(os.ReadDir(dir))(t); got != len(files)-1 {
		t.Errorf("%d sums for %d files", got, len(files)-1)
	}
	if rendered := testenv.RunIn(t, dir, "helm", "template", "rackwake", built(t, "rackwake-*.tgz"), "--set", "advertise=hub.example.test"); !strings.Contains(rendered, "localhost/rackwake:"+version.Version) {
		t.Errorf("the chart does not run this version:\n%s", rendered)
	}
}
