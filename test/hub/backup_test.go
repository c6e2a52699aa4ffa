package hub_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/backup"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func (s *site) backUpToFile() string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "hub.backup")
	must.Get(s.Command(s.t.Context(), "backup", path).Output())(s.t)
	return path
}

func (s *site) restoreFile(path string, flags ...string) {
	s.t.Helper()
	if out, err := s.Command(s.t.Context(), append([]string{"restore", path}, flags...)...).CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, out)
	}
}

var errInterrupted = errors.New("interrupted")

// interruptedClient makes no object of one kind.
type interruptedClient struct {
	client.Client
	kind string
}

func (c interruptedClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if object.GetObjectKind().GroupVersionKind().Kind == c.kind {
		return errInterrupted
	}
	return c.Client.Create(ctx, object, options...)
}

// restoreUpTo stops a restore short of a kind, so that the hub is seen in a state that otherwise passes quickly.
func (s *site) restoreUpTo(path, kind string) {
	t := s.t
	t.Helper()
	saved := must.Get(backup.Read(bytes.NewReader(must.Get(os.ReadFile(path))(t))))(t)
	plan := must.Get(backup.Plan(t.Context(), interruptedClient{s, kind}, saved, rig.HubNamespace))(t)
	if err := plan.Apply(t.Context()); !errors.Is(err, errInterrupted) {
		t.Fatalf("the restore ended with %v", err)
	}
}

func TestARestoreDoesNotCountWhatSomethingElseMadeMeanwhile(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.profile("os", "None", "")
	saved := must.Get(backup.Read(bytes.NewReader(must.Get(os.ReadFile(s.backUpToFile()))(t))))(t)
	must.Succeed(t, s.Delete(t.Context(), await(s, "os", func(*v1alpha1.InstallProfile) bool { return true })))
	plan := must.Get(backup.Plan(t.Context(), s, saved, rig.HubNamespace))(t)
	s.profile("os", "None", "")
	if must.Succeed(t, plan.Apply(t.Context())); len(plan.Overtaken) != 1 || plan.Overtaken[0].Name != "os" {
		t.Errorf("of %v, these were left: %v", plan.Missing, plan.Overtaken)
	}
}

func TestRestoreTellsOfMachinesThatItWouldStopAndKeepsMetal3sStatus(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{Args: []string{"--power-on-interval", "1h"}}))
	started, waiting := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	s.importSite([]*server{started})
	started.says(metal3.ReasonMediaMounted)
	s.importSite([]*server{started, waiting})
	waiting.says("waits for its turn")
	s.add(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: theirs, finalizers: [` + metal3.OperatorFinalizer + `]},
		spec: {online: false, bmc: {address: "ipmi://127.0.0.1:9", credentialsName: x}}}`)
	theirs := await(s, "theirs", func(*bareMetalHost) bool { return true })
	must.Succeed(t, s.Status().Patch(t.Context(), theirs, client.RawPatch(client.Merge.Type(), []byte(`{"status":{"provisioning":{"state":"provisioned"}}}`))))
	file := s.backUpToFile()

	s.Process.Kill()
	s.Hub = ownHub(t, rig.Options{})
	s.prints(0, "pause")
	told := must.Get(s.Command(t.Context(), "restore", file, "--yes").Output())(t)
	must.Contain(t, string(told), "reset or power off 1 machine,", waiting.name)
	must.Contain(t, await(s, "theirs", func(*bareMetalHost) bool { return true }).Annotations[metal3.StatusAnnotation], `"state":"provisioned"`)
}

func TestRestoreTellsOfInstallsAndErasuresThatWaited(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{PlainHTTP: true}))
	s.profile("os", "None", "")
	v, env := s.server(0, bmctest.Quirks{}), s.infraEnv("lab", "")
	s.importSite([]*server{v})
	racked, loose, erased := v.run(), s.boot(env, 1), s.boot(env, 3)
	s.boot(env, 2).edit("spec: {approved: true}")
	s.prints(0, "pause")
	s.edit(v.says(), "metadata: {annotations: {rackwake.dev/install-profile: os}}")
	loose.install("os")
	racked.waits("The hub is paused")
	erased.edit("metadata: {annotations: {%s: %s}}", v1alpha1.EraseDisksAnnotation, erased.inventory.Disks[1].ID)
	eventually(t, "the erasure is proposed", func() bool { return erased.record().Erasure != nil })
	erased.edit("metadata: {annotations: {%s: '%s'}}", v1alpha1.ConfirmEraseAnnotation, erased.record().Erasure.ID)
	file := s.backUpToFile()
	dryRun := func() string {
		return string(must.Get(s.Command(t.Context(), "restore", file, "--dry-run").Output())(t))
	}
	if told := dryRun(); strings.Contains(told, "ERASE") {
		t.Errorf("nothing is missing, and restore says: %s", told)
	}
	s.remove(await(s, "os", func(*v1alpha1.InstallProfile) bool { return true }))
	must.Contain(t, dryRun(), "the install of 2 hosts,")
	s.wipe()
	told := dryRun()
	if must.Contain(t, told, "the install of 2 hosts,", v.name, "ERASE disks of 1 host, such as the Agent "+s.key(erased.name).String()); strings.Contains(told, "unbinding") {
		t.Errorf("no host is being unbound, and restore says: %s", told)
	}
}

func TestRestoreKeepsHeldUnbindsReclaimsAndMountedImages(t *testing.T) {
	t.Parallel()
	c, s := realCluster(t), siteOn(t, ownHub(t, rig.Options{Args: []string{"--max-reclaims", "1", "--agent-image", "example.test/agent", "--power-on-interval", "0"}}))
	s.importCluster(c)
	s.profile("os", "None", "")
	env, v := s.infraEnv("lab", ""), s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v}, "--profile", "os")
	racked := v.run()
	racked.firstBoot()
	draining, held := s.written(c, env, 1), s.written(c, env, 2)
	draining.join()
	held.join()
	s.add(networkData("net", "10.7.0.2"), hostImageManifest("own", "labels: {"+v1beta1.InfraEnvLabel+": lab}", "acceptFormats: [iso], networkDataName: net"))
	mounted := s.hostImageSays("own", "Ready=True").Status.ImageURL

	release := draining.guardedPod()
	draining.edit("spec: {clusterDeploymentName: null}")
	draining.says(v1beta1.ConditionBound, "PodDisruptionBudget")
	held.edit("spec: {clusterDeploymentName: null}")
	s.edit(v.says(), "metadata: {annotations: {rackwake.dev/install-profile: ''}}")
	bothAreHeld := func(reason string) {
		t.Helper()
		racked.says(v1beta1.ConditionSpecSynced, "still bound", reason)
		held.says(v1beta1.ConditionSpecSynced, "still bound", reason)
	}
	bothAreHeld("--max-reclaims")
	s.prints(0, "pause")
	file := s.backUpToFile()

	s.wipe()
	told := string(must.Get(s.Command(t.Context(), "restore", file, "--dry-run").Output())(t))
	if must.Contain(t, told, "the unbinding of 2 installed hosts,"); strings.Contains(told, "ERASES") {
		t.Errorf("no host waits for its install, and restore says: %s", told)
	}
	s.restoreUpTo(file, "InfraEnv")
	bothAreHeld("waits for the InfraEnv")
	draining.says(v1beta1.ConditionBound, "waits for the InfraEnv lab")
	s.restoreUpTo(file, "BareMetalHost")
	racked.says(v1beta1.ConditionSpecSynced, "still bound", "waits for the BareMetalHost "+v.name)
	s.hostImageSays("own", "Ready=True")
	s.restoreFile(file)
	bothAreHeld("The hub is paused")
	s.prints(0, "resume")
	bothAreHeld("--max-reclaims")

	version := await(s, "net", func(*corev1.Secret) bool { return true }).ResourceVersion
	await(s, "own", func(i *hostImage) bool { return i.Status.NetworkData.Version == version })
	s.answers(mounted, http.StatusPartialContent)
	release()
	draining.reaches(v1beta1.StateReclaimingRebooting)
	if v.hasBooted("Cd"); held.object().Spec.Unschedulable {
		t.Error("the Node of a host that is held was cordoned")
	}
}

func TestRestoredReclaimAndCleanUpSpareANewerNode(t *testing.T) {
	t.Parallel()
	c, s := realCluster(t), siteOn(t, ownHub(t, rig.Options{Args: []string{"--agent-image", "example.test/agent"}}))
	s.importCluster(c)
	n := s.written(c, s.infraEnv("lab", ""), 0)
	n.join()
	n.edit("spec: {clusterDeploymentName: null}")
	n.reaches(v1beta1.StateReclaimingRebooting)
	reclaiming := s.backUpToFile()
	s.prints(0, "pause")
	n.powerOn()
	n.reaches(v1beta1.StateKnownUnbound)
	owing := s.backUpToFile()
	s.prints(0, "resume")
	eventually(t, "the old Node is gone", func() bool { return n.object() == nil })
	time.Sleep(time.Until(n.record().UnboundAt.Add(time.Second))) // A Node's age is in whole seconds.
	n.bind()
	n.firstToken().join()

	s.wipe()
	s.restoreFile(owing)
	n.await(func(a *v1beta1.Agent) bool { return a.Status.DeprovisionInfo != nil })
	s.prints(0, "resume")
	if n.await(func(a *v1beta1.Agent) bool { return a.Status.DeprovisionInfo == nil }); n.object() == nil {
		t.Fatal("an old clean-up removed the new Node")
	}

	s.wipe()
	s.restoreFile(reclaiming)
	agent := n.says(v1beta1.ConditionBound, "could not be reclaimed", "joined after")
	s.remove(agent)
	if s.awaitGone(agent); n.object() == nil || n.object().Spec.Unschedulable || n.reclaimPod() != nil {
		t.Errorf("an old reclaim, or the deletion of its Agent, left the new Node as %v", n.object())
	}
}

func TestAnInfraEnvThatWasGivenAVersionBesideItsClusterIsRestored(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.add(rig.InfraEnvManifest("lab", "clusterRef: {name: edge}"))
	s.edit(s.imageSays("lab", "MissingClusterDeployment"), "spec: {osImageVersion: '4.18'}")
	file := s.backUpToFile()
	s.Hub = ownHub(t, rig.Options{})
	s.restoreFile(file, "--yes")
	await(s, "lab", func(e *v1beta1.InfraEnv) bool { return e.Spec.OSImageVersion == "4.18" })
}
