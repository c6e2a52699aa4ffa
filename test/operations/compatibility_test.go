package operations_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/rack"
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
	// Racked maps a BareMetalHost whose installed Agent is lost to what the hub knew of it.
	Racked map[string]rack.Record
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

// knowsRacked changes each object, so that what it checks is this build's reading, and no stored status.
func (s *site) knowsRacked(stored map[string]rack.Record) {
	for name, record := range stored {
		must.Succeed(s.t, s.Edit(s.t.Context(), await(s, name, func(*metal3.BareMetalHost) bool { return true }), "spec: {online: false}"))
		racked := await(s, name, func(b *metal3.BareMetalHost) bool {
			seen := meta.FindStatusCondition(b.Status.Conditions, metal3.ConditionDiscovered)
			return !b.Spec.Online && seen != nil && seen.ObservedGeneration == b.Generation
		})
		if now := must.Get(rack.RecordOf(racked))(s.t); racked.Status.Provisioning.State != "provisioned" || !reflect.DeepEqual(now, record) {
			s.t.Errorf("%s is %s, with the record %+v", name, racked.Status.Provisioning.State, now)
		}
	}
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
	s.knowsRacked(stored.Racked)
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
