package operations_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/test/rig"
)

func TestRotationCutsNobodyOffUntilTheOldKeyIsRetired(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	env := s.furnish()
	old, config := s.mount(env), s.bootConfig(env)
	waiting, written, late := s.newMachine(config, 0).boot(), s.newMachine(config, 1).boot(), s.newMachine(config, 2)
	written.edit(installChange)
	written.reachesPhase(host.PhaseWritten)
	id := token.SignerOf(config.Token)
	s.refuses("is the one that signs", "keys", "retire", id, "--yes")
	s.refuses("has no key", "keys", "retire", "absent", "--yes")
	s.refuses("nothing was changed", "keys", "rotate")

	s.run("keys", "rotate", "--yes")
	env = s.imageOtherThan(old.url)
	// After a restart each host needs a new handshake, which the old CA must still vouch for.
	must.Succeed(t, s.Stop())
	must.Succeed(t, s.Resume(t.Context()))
	current := s.mount(env)
	if current.ca == old.ca {
		t.Fatal("the new image pins the old CA")
	}
	old.stillWorks(t)
	written.firstBoot()
	waiting.install()
	late.boot().reaches(v1beta1.StateKnownUnbound)
	if list := s.run("keys", "list"); !regexp.MustCompile(`signs +0\n` + id + ` .* accepted +1\n`).MatchString(list) {
		t.Errorf("the keys are:\n%s", list)
	}
	must.Contain(t, s.run("keys", "retire", id, "--dry-run"), "current image: 1.")
	late.config = s.bootConfig(env)
	late.boot()
	earlier := s.backUp()
	must.Contain(t, s.run("keys", "retire", id, "--yes"), "current image: 0.")
	eventually(t, "the old URL is refused", func() bool { return s.fetch(old.url).Status == http.StatusNotFound })
	if _, err := rig.Fetch(t.Context(), trusting(t, old.ca), current.url); err == nil {
		t.Error("the retired CA still vouches for the hub")
	}

	file := s.backUp()
	must.Contain(t, s.run("restore", earlier), "brings back 1 key, and what that signed is accepted: "+id, "rackwake keys retire")
	if out := s.run("restore", earlier); strings.Contains(out, id) {
		t.Errorf("a key that is there is said to come back: %s", out)
	}
	s.wipe()
	s.run("restore", file)
	current.stillWorks(t)
	late.install()
	for len(must.Get(keyring.List(t.Context(), s, rig.HubNamespace))(t)) < keyring.MaxKeys {
		must.Get(keyring.Rotate(t.Context(), s, rig.HubNamespace))(t)
	}
	s.refuses("retire one first", "keys", "rotate", "--yes")
	s.imageOtherThan(current.url)
	current.stillWorks(t)
}

func TestRotationRestartsNoFailedInstall(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	m := s.newMachine(s.bootConfig(s.furnish()), 0).boot()
	s.add(rig.ProfileManifest("corrupt", agenttest.Serve(t, agenttest.Image(t, 512)).URL, strings.Repeat("0", 64), "CloudInit", "None", ""))
	m.edit("{metadata: {annotations: {rackwake.dev/install-profile: corrupt}}, spec: {approved: true}}")
	m.reachesPhase(host.PhaseFailed)
	failed := m.record().Attempt
	s.run("keys", "rotate", "--yes")
	eventually(t, "the host has had a pass under the new key", func() bool { return m.record().Attempt.Plan.FirstBootDigest != failed.Plan.FirstBootDigest })
	if attempt := m.record().Attempt; attempt.ID != failed.ID || attempt.Phase != host.PhaseFailed {
		t.Errorf("the attempt %s gave way to %+v", failed.ID, attempt)
	}
}

func TestJoinTokenKeepsItsSecretWhenItIsExtendedUnderANewKey(t *testing.T) {
	t.Parallel()
	c, ctx := startCluster(t), t.Context()
	secrets := must.Get(client.New(c.Config(), client.Options{}))(t)
	rig.Kubectl(t, c.KubeconfigPath(), "", "create", "namespace", namespace)
	rig.Kubectl(t, c.KubeconfigPath(), "", "create", "secret", "generic", "edge-admin-kubeconfig", "-n", namespace, "--from-file", c.KubeconfigPath())
	edge := must.Get(spoke.NewPool(ctx, kube.NewInputs(secrets, secrets)).For(ctx, &hivev1.ClusterDeployment{ObjectMeta: named("edge")}))(t)
	edge.AwaitContact(ctx)
	must.Succeed(t, edge.PutToken(ctx, "attempt", "given", "node"))
	must.Succeed(t, edge.ExtendToken(ctx, "attempt", "rotated", "node"))
	stored := must.Get(c.Client().CoreV1().Secrets(metav1.NamespaceSystem).Get(ctx, "bootstrap-token-"+token.BootstrapID("attempt"), metav1.GetOptions{}))(t)
	if secret := string(stored.Data["token-secret"]); secret != "given" {
		t.Errorf("the token's secret is %q", secret)
	}
}
