package hub_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ulikunitz/xz"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// coreOSSite has a hub of its own, since BaseImages belong to no namespace.
// Any program passes for the agent that stands beside it.
func coreOSSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	program := must.Get(os.Executable())(t)
	folder := t.TempDir()
	for _, name := range []string{"rackwake", "rackwake-agent"} {
		if os.Link(program, filepath.Join(folder, name)) != nil {
			must.Succeed(t, os.WriteFile(filepath.Join(folder, name), must.Get(os.ReadFile(program))(t), 0o700))
		}
	}
	return siteOn(t, ownHub(t, rig.Options{Program: filepath.Join(folder, "rackwake"), PlainHTTP: true}))
}

func (s *site) baseImage(name, version string, file wire.OSImage) {
	s.t.Helper()
	s.add(fmt.Sprintf("{apiVersion: rackwake.dev/v1alpha1, kind: BaseImage, metadata: {name: %s}, spec: {architecture: x86_64, version: %q, iso: {url: %q, sha256: %q}}}", name, version, file.URL, file.SHA256))
}

func (s *site) baseSays(name string, texts ...string) {
	s.t.Helper()
	await(s, name, func(b *v1alpha1.BaseImage) bool {
		return holdsAll(fmt.Sprint(meta.FindStatusCondition(b.Status.Conditions, "Ready")), texts)
	})
}

func madeCoreOS(t *testing.T, rootfs []byte) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "coreos.iso")
	must.Succeed(t, isotest.CoreOS(path, rootfs))
	return must.Get(os.ReadFile(path))(t)
}

// extract reads an ISO with xorriso, and returns its files by path.
func extract(t *testing.T, image []byte) map[string][]byte {
	t.Helper()
	dir, files := t.TempDir(), map[string][]byte{}
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "x.iso"), image, 0o600))
	testenv.RunIn(t, dir, "xorriso", "-osirrox", "on:auto_chmod_on", "-indev", "x.iso", "-extract", "/", "tree")
	testenv.RunIn(t, dir, "chmod", "-R", "u+rwX", "tree")
	must.Succeed(t, filepath.WalkDir(filepath.Join(dir, "tree"), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[strings.TrimPrefix(path, dir+"/tree/")], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

// configIn unpacks the first archive of an embed area with gzip and cpio, and has Ignition's own validator judge it.
func configIn(t *testing.T, area []byte) []byte {
	t.Helper()
	config := []byte(testenv.Pipe(t, area, "sh", "-c", "gzip -dc 2>/dev/null | "+testenv.Tool(t, "cpio")+" -i --to-stdout config.ign"))
	testenv.Pipe(t, config, "ignition-validate", "-")
	return config
}

func TestEveryCoreOSLayoutTakesOurIgnitionAndArguments(t *testing.T) {
	paths := must.Get(filepath.Glob(filepath.Join(testenv.ConformanceData(t), "coreos-iso", "*.iso.xz")))(t)
	if len(paths) < 5 {
		t.Fatalf("only %d layouts", len(paths))
	}
	s := coreOSSite(t)
	s.add(networkManifest("one", "a: b", "02:00:00:00:00:01", "10.9.0.7"))
	for i, path := range paths {
		base := must.Get(io.ReadAll(must.Get(xz.NewReader(bytes.NewReader(must.Get(os.ReadFile(path))(t))))(t)))(t)
		name, version := fmt.Sprint("base-", i), fmt.Sprintf("4.%d", i)
		s.baseImage(name, version, agenttest.Serve(t, base))
		spec := fmt.Sprintf("osImageVersion: '%s.7', nmStateConfigLabelSelector: {matchLabels: {a: b}}, ntpSources: [192.0.2.3], ", version)
		const argument = "kernelArguments: [{operation: append, value: mine=1}], "
		s.add(rig.InfraEnvManifest(name, spec+argument+"imageType: full-iso"), rig.InfraEnvManifest(name+"-minimal", spec+argument))
		hasArguments := !strings.Contains(path, "2020-09") && !strings.Contains(path, "s390x")
		if !hasArguments {
			s.edit(s.imageSays(name, "False", "no area for kernel arguments"), "spec: {kernelArguments: null}")
		}
		served := s.fetch(s.imageOtherThan(name, "").Status.ISODownloadURL).Body
		before, after := extract(t, base), extract(t, served)
		area, changedInFiles, menus := after["images/ignition.img"], 0, 0
		if strings.Contains(path, "s390x") {
			area = after["images/cdboot.img"][132096:][:262144]
		}
		must.Contain(t, string(configIn(t, area)), "agent.service", "/etc/assisted/network/host0", "/etc/chrony.conf")
		for file, content := range after {
			changed := differing(before[file], content)
			if changedInFiles += changed; bytes.Contains(content, []byte(" mine=1")) {
				menus++
			} else if changed > 0 && file != "images/ignition.img" && file != "images/cdboot.img" {
				t.Errorf("%s: %s changed", path, file)
			}
		}
		if len(served) != len(base) || differing(base, served) != changedInFiles || (menus >= 2) != hasArguments {
			t.Errorf("%s: %d bytes differ, %d of them in files, and %d menus have the argument", path, differing(base, served), changedInFiles, menus)
		}
		if !hasArguments {
			s.imageSays(name+"-minimal", "False", "set imageType to full-iso")
			continue
		}
		minimal := s.imageOtherThan(name+"-minimal", "").Status
		checkMinimal(t, before, s.fetch(minimal.ISODownloadURL).Body, minimal.BootArtifacts.Rootfs)
		if !bytes.Equal(s.fetch(minimal.BootArtifacts.Rootfs).Body, before["images/pxeboot/rootfs.img"]) {
			t.Errorf("%s: the served root file system is not the base's", path)
		}
	}
}

func differing(a, b []byte) (count int) {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			count++
		}
	}
	return count
}

func checkMinimal(t *testing.T, base map[string][]byte, image []byte, rootfsURL string) {
	t.Helper()
	files := extract(t, image)
	for name, content := range base {
		switch {
		case name == "images/pxeboot/rootfs.img":
			if files[name] != nil {
				t.Error("a minimal ISO has the root file system")
			}
		case name == "images/ignition.img":
			must.Contain(t, string(configIn(t, files[name])), "agent.service")
		case bytes.Contains(content, []byte("# COREOS_KARG_EMBED_AREA")):
			if must.Contain(t, string(files[name]), "coreos.live.rootfs_url="+rootfsURL+" mine=1\n"); bytes.Contains(files[name], []byte("coreos.liveiso")) {
				t.Errorf("%s still looks for the medium", name)
			}
		case name != "coreos/kargs.json" && !strings.HasPrefix(name, "isolinux/boot.cat") && name != "isolinux/isolinux.bin" && !bytes.Equal(files[name], content):
			t.Errorf("%s differs in the minimal ISO", name)
		}
	}
}

func TestCoreOSFetchesTheAgentByDigest(t *testing.T) {
	s := coreOSSite(t)
	base := madeCoreOS(t, isotest.Noise(5, 8<<20))
	s.baseImage("coreos", "4.18.1", agenttest.Serve(t, base))
	s.add(`{apiVersion: v1, kind: Secret, metadata: {name: pull}, stringData: {.dockerconfigjson: '{"auths":{"r":{"auth":"YTpi"}}}'}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: mirror}, data: {registries.conf: "[[registry]]\r\nlocation = 'a'\r\n"}}`)
	s.baseSays("coreos", "True")
	env := s.infraEnv("lab", "pullSecretRef: {name: pull}, mirrorRegistryRef: {name: mirror, namespace: "+s.namespace+"}")
	if size := len(s.fetch(env.Status.ISODownloadURL).Body); size > len(base)-6<<20 {
		t.Errorf("the minimal ISO has %d of the base's %d bytes", size, len(base))
	}
	config := s.fetch(env.Status.BootArtifacts.DiscoveryIgnitionURL).Body
	must.Contain(t, string(must.Get(ignition.FileIn(config, "/etc/containers/registries.conf"))(t)), "[[registry]]\nlocation")
	dir := t.TempDir()
	script := strings.ReplaceAll(string(must.Get(ignition.FileIn(config, "/usr/local/bin/rackwake-fetch-agent"))(t)), "/usr/local/bin", dir)
	testenv.Tool(t, "curl")
	tampered := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(script, "/rackwake-agent'", "/rackwake-agent' --range 0-9", 1))
	if out, err := tampered.CombinedOutput(); err == nil || !bytes.Contains(out, []byte("wrong digest")) {
		t.Errorf("other bytes give %v: %s", err, out)
	}
	testenv.Run(t, "sh", "-c", script)
	testenv.Run(t, "cmp", filepath.Join(dir, "rackwake-agent"), s.Program)

	objects := must.Get(rig.Objects(s.namespace, `{apiVersion: v1, kind: Secret, metadata: {name: pull}}`))(t)
	s.edit(objects[0], `stringData: {.dockerconfigjson: '{"auths":{"r":{"auth":"Yzpk"}}}'}`)
	s.imageOtherThan("lab", env.Status.ISODownloadURL)
	s.add(rig.InfraEnvManifest("old", "osImageVersion: '4.2'"))
	s.imageSays("old", "False", `no BaseImage for x86_64 has the version "4.2"`)
}

func TestAnInfraEnvKeepsItsURLWhileANewLeaderFetchesItsBase(t *testing.T) {
	s := coreOSSite(t)
	base := madeCoreOS(t, isotest.Noise(7, 1<<20))
	var requests atomic.Int32
	again, serveAgain := context.WithCancel(t.Context())
	defer serveAgain()
	file := agenttest.ServeWith(t, base, func(w http.ResponseWriter, r *http.Request) {
		if n := requests.Add(1); n == 2 || n == 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		} else if n > 1 {
			<-again.Done()
		}
		agenttest.Handler(base)(w, r)
	})
	s.baseImage("slow", "1.0", file)
	s.baseSays("slow", "True")
	kept, revoked := s.infraEnv("kept", ""), s.infraEnv("revoked", "")
	must.Succeed(t, s.Stop())
	must.Succeed(t, os.Remove(filepath.Join(s.Dir, "data", "images", file.SHA256)), s.Resume(t.Context()))
	s.edit(revoked, "metadata: {annotations: {%s: after-the-leak}}", v1alpha1.IDAnnotation)
	s.imageSays("revoked", "False", "is not ready")
	eventually(t, "the download is tried again", func() bool { return requests.Load() > 3 })
	s.answers(kept.Status.BootArtifacts.Kernel, http.StatusServiceUnavailable)
	must.Contain(t, s.Process.LogTail(), "this replica cannot download a BaseImage")
	serveAgain()
	s.imageSays("revoked", "True")
	s.answers(kept.Status.ISODownloadURL, http.StatusPartialContent)
	if now := s.imageSays("kept", "True"); now.ResourceVersion != kept.ResourceVersion {
		t.Errorf("the status went from %+v to %+v", kept.Status, now.Status)
	}
}

func TestADeletedBaseImageGivesWayToOneThatDoesNotFit(t *testing.T) {
	t.Parallel()
	first, second := madeCoreOS(t, isotest.Noise(8, 8<<20)), madeCoreOS(t, isotest.Noise(9, 8<<20))
	limit := must.Get(os.Stat(builtInISO))(t).Size() + int64(len(first))*3/2
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--data-size-limit", fmt.Sprint(limit)}}))
	s.baseImage("first", "1.0", agenttest.Serve(t, first))
	s.baseSays("first", "True")
	s.baseImage("second", "2.0", agenttest.Serve(t, second))
	s.baseSays("second", "False", "would pass its limit")
	s.remove(await(s, "first", func(*v1alpha1.BaseImage) bool { return true }))
	s.baseSays("second", "True")
}

func TestBaseImageDownloadResumesAndBadOnesAreNamed(t *testing.T) {
	s := coreOSSite(t)
	base := madeCoreOS(t, isotest.Noise(6, 2<<20))
	var resumedAt atomic.Value
	breaking, breakOff := context.WithCancel(t.Context())
	defer breakOff()
	s.baseImage("broken-once", "1.0", agenttest.ServeWith(t, base, func(w http.ResponseWriter, r *http.Request) {
		if wanted := r.Header.Get("Range"); wanted != "" {
			resumedAt.Store(wanted)
			agenttest.Handler(base)(w, r)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(base)))
		_, _ = w.Write(base[:1<<20])
		time.Sleep(6 * time.Second)
		_, _ = w.Write(base[1<<20:][:1<<20])
		<-breaking.Done()
	}))
	s.baseSays("broken-once", "Downloading", "1 of 2 MiB")
	breakOff()
	s.baseSays("broken-once", "True")
	if got := resumedAt.Load(); got != "bytes=2097152-" {
		t.Errorf("the download went on at %v", got)
	}
	for name, c := range map[string]struct {
		file wire.OSImage
		says string
	}{
		"truncated": {agenttest.Serve(t, base[:1<<20]), "cut short"},
		"foreign":   {agenttest.Serve(t, isotest.Noise(1, 1<<16)), "not an ISO 9660"},
		"tampered":  {wire.OSImage{URL: agenttest.Serve(t, base).URL, SHA256: strings.Repeat("b", 64)}, "its SHA-256 is " + agenttest.Digest(base)},
	} {
		s.baseImage(name, "0.1", c.file)
		s.baseSays(name, "False", c.says)
		s.add(strings.Replace(rig.InfraEnvManifest(name, ""), "}", ", annotations: {rackwake.dev/base-image: "+name+"}}", 1))
		s.imageSays(name, "False/ImageCreationError", c.says)
	}
	s.add(rig.InfraEnvManifest("large", fmt.Sprintf(`imageType: full-iso, ignitionConfigOverride: '{"ignition":{"version":"3.2.0"},"storage":{"files":[{"path":"/a","contents":{"source":"data:,%x"}}]}}'`, isotest.Noise(2, 300<<10))))
	s.imageSays("large", "False", "bytes compressed and the base image has room for 262144")
}
