package operations_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/version"
	"github.com/rackwake/rackwake/test/rig"
)

const releasesDir = "testdata/releases"

// facts say what a release's stored files held.
type facts struct {
	CA, ImagePath, ImageDigest string
	// Installed maps each installed host to its attempt.
	Installed map[string]string
	// Objects are the user's and those that hold what was given out, as the API server gave them.
	Objects []*unstructured.Unstructured
	// Conversation came after the files were stored.
	Conversation conversation
}

func runTar(t *testing.T, args ...string) {
	t.Helper()
	if out, err := testenv.Command(t, "tar", args...).CombinedOutput(); err != nil {
		t.Fatalf("tar: %v: %s", err, out)
	}
}

// recordRelease stores a hub with one installed host, and the objects of stored.yaml.
func recordRelease(t *testing.T, dir string) {
	s := startHub(t, rig.Options{})
	env := s.furnish()
	config, image := s.bootConfig(env), s.mount(env)
	m := s.newMachine(config, 0).boot()
	m.install()
	objects := must.Get(rig.Objects(namespace, string(must.Get(os.ReadFile("testdata/stored.yaml"))(t))))(t)
	for _, object := range objects {
		must.Succeed(t, s.Create(t.Context(), object))
	}
	objects = append(objects, s.givenToTheOvercloud()...)
	stored := facts{
		CA: config.HubCA, ImagePath: must.Get(url.Parse(image.url))(t).Path, ImageDigest: fmt.Sprintf("%x", sha256.Sum256(image.content)),
		Installed: map[string]string{m.name: m.record().Attempt.ID}, Objects: objects,
	}
	s.run("backup", filepath.Join(dir, "hub.backup"))
	must.Succeed(t, s.Stop())
	must.Succeed(t, os.WriteFile(filepath.Join(s.Dir, "discovery.iso"), must.Get(os.ReadFile(builtInISO))(t), 0o600))
	runTar(t, "-C", s.Dir, "--sparse", "--owner=0", "--group=0", "--exclude=data/kubeconfig", "--exclude=data/api/port", "-czf", filepath.Join(dir, "files.tar.gz"), "data", "discovery.iso")
	must.Succeed(t, s.Resume(t.Context()))
	stored.Conversation = s.recordConversation(config, 1)
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "facts.json"), must.Get(json.MarshalIndent(stored, "", " "))(t), 0o600))
}

// givenToTheOvercloud returns the objects in which the hub keeps addresses, MACs and passwords.
func (s *site) givenToTheOvercloud() []*unstructured.Unstructured {
	await(s, "networks", func(c *ospv1.OpenStackNetConfig) bool {
		return len(c.Status.Hosts["compute-1"].OVNBridgeMACAddresses) > 0
	})
	await(s, "overcloud", func(p *ospv1.OpenStackControlPlane) bool {
		return p.Status.ProvisioningStatus.State == ospv1.StateProvisioned
	})
	objects := must.Get(rig.Objects(namespace, fmt.Sprintf(`apiVersion: v1
kind: Secret
metadata: {name: %s}
---
{apiVersion: %[2]s, kind: OpenStackNet, metadata: {name: ctlplane}}
---
{apiVersion: %[2]s, kind: OpenStackMACAddress, metadata: {name: networks}}`, ospv1.PasswordsSecret, ospv1.GroupVersion)))(s.t)
	for _, object := range objects {
		must.Succeed(s.t, s.Get(s.t.Context(), client.ObjectKeyFromObject(object), object))
	}
	return objects
}

func checkRelease(t *testing.T, dir string) {
	var stored facts
	must.Succeed(t, json.Unmarshal(must.Get(os.ReadFile(filepath.Join(dir, "facts.json")))(t), &stored))
	for _, source := range []string{"backup", "data directory"} {
		t.Run(source, func(t *testing.T) {
			options := rig.Options{Dir: t.TempDir()}
			address := "127.0.0.1:" + must.Get(proc.FreePorts(1))(t)[0]
			options.Args = []string{"--listen", address, "--discovery-image", filepath.Join(options.Dir, "discovery.iso")}
			runTar(t, "-C", options.Dir, "--no-same-owner", "-xf", filepath.Join(dir, "files.tar.gz"))
			if source == "backup" {
				must.Succeed(t, os.RemoveAll(filepath.Join(options.Dir, "data")))
			}
			s := startHub(t, options)
			if source == "backup" {
				s.run("restore", filepath.Join(dir, "hub.backup"), "--yes")
			}
			s.serves(stored, "https://"+address)
		})
	}
}

func (s *site) serves(stored facts, hubURL string) {
	t, web := s.t, trusting(s.t, stored.CA)
	for _, old := range stored.Objects {
		now := old.DeepCopy()
		must.Succeed(t, s.Get(t.Context(), client.ObjectKeyFromObject(old), now))
		for _, field := range []string{"spec", "data"} {
			holdsAllOf(t, old.GetKind()+"."+field, now.Object[field], old.Object[field])
		}
	}
	for name, attempt := range stored.Installed {
		agent := await(s, name, func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.State == v1beta1.StateInstalled })
		if record := must.Get(hoststore.RecordOf(agent))(t); record.Attempt.ID != attempt || len(agent.Status.Inventory.Disks) == 0 {
			t.Errorf("the installed host has the record %+v and the disks %v", record, agent.Status.Inventory.Disks)
		}
	}
	var image rig.Reply
	eventually(t, "the old image is served under the old CA", func() bool {
		image, _ = rig.Fetch(t.Context(), web, hubURL+stored.ImagePath)
		return image.Status == http.StatusOK
	})
	if fmt.Sprintf("%x", sha256.Sum256(image.Body)) != stored.ImageDigest {
		t.Error("the old URL gives other bytes")
	}
	s.replay(stored.Conversation, hubURL, web)
}

func TestEveryReleaseIsRestoredAndServed(t *testing.T) {
	t.Parallel()
	current := filepath.Join(releasesDir, version.Version)
	if _, err := os.Stat(current); err != nil {
		if os.Getenv("RACKWAKE_RECORD_RELEASE") != "1" {
			t.Fatalf("%s is absent; run this test with RACKWAKE_RECORD_RELEASE=1, and commit it", current)
		}
		recorded := t.TempDir()
		recordRelease(t, recorded)
		must.Succeed(t, os.CopyFS(current, os.DirFS(recorded)))
	}
	for _, release := range must.Get(os.ReadDir(releasesDir))(t) {
		t.Run(release.Name(), func(t *testing.T) { checkRelease(t, filepath.Join(releasesDir, release.Name())) })
	}
}
