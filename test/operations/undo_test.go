package operations_test

import (
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func (s *site) signer() string {
	s.t.Helper()
	return must.Get(keyring.List(s.t.Context(), s, rig.HubNamespace))(s.t)[0].ID()
}

func TestRestoreUndoesADeletionOnlyOnceThatHasEnded(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	env := s.furnish()
	image, m := s.mount(env), s.newMachine(s.bootConfig(env), 0).boot()
	m.install()
	file, agent := s.backUp(), m.agent()
	const hold, release = "metadata: {finalizers: [example.test/hold]}", "metadata: {finalizers: null}"
	must.Succeed(t, s.Edit(t.Context(), agent, hold), s.Delete(t.Context(), agent))
	s.refuses("Agent site/"+m.name+" is being deleted on this hub", "restore", file)
	must.Succeed(t, s.Edit(t.Context(), env, "metadata: {finalizers: [example.test/hold, "+env.Finalizers[0]+"]}"), s.Delete(t.Context(), env), s.Edit(t.Context(), agent, release))
	s.awaitGone(agent)
	s.refuses("would take its restored hosts", "restore", file, "--yes")
	must.Succeed(t, s.Edit(t.Context(), env, release))
	s.awaitGone(env)

	s.add(rig.InfraEnvManifest("lab", ""))
	remade := s.imageOtherThan("")
	s.refuses("InfraEnv site/lab was made anew", "restore", file)
	must.Succeed(t, s.Delete(t.Context(), remade))
	s.awaitGone(remade)
	s.run("restore", file)
	image.stillWorks(t)
	m.reaches(v1beta1.StateInstalled)
}

func TestRestoreUndoesNoRotation(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	env, leaked := s.furnish(), s.signer()
	file := s.backUp()
	s.run("keys", "rotate", "--yes")
	rotated := s.signer()
	s.run("keys", "retire", leaked, "--yes")
	must.Succeed(t, s.Delete(t.Context(), env))
	s.awaitGone(env)
	if out := s.run("restore", file); s.signer() != rotated || strings.Contains(out, "signs") || !strings.Contains(out, "get new URLs") {
		t.Errorf("the key %s signs in place of %s, after:\n%s", s.signer(), rotated, out)
	}
	s.run("keys", "retire", leaked, "--yes")

	s.wipe()
	s.furnish()
	own := s.signer()
	out := s.run("restore", file)
	if must.Contain(t, out, "InfraEnv site/lab has no hosts", "The key "+leaked+" then signs, in place of "+own); s.signer() != leaked || strings.Contains(out, "new URLs") {
		t.Errorf("a new hub signs with %s, after:\n%s", s.signer(), out)
	}
}

func TestRestoreSaysThatAPauseWillNotComeBack(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	s.furnish()
	s.run("pause")
	file := s.backUp()
	s.wipe()
	s.run("resume")
	s.refuses(`run "rackwake pause" first`, "restore", file)
	s.run("pause")
	s.run("restore", file)
	s.run("resume")
	must.Contain(t, s.run("restore", file), "To restore: nothing")
}

func TestRestoreUndoesNoRevocation(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	env, leaked := s.furnish(), s.signer()
	file := s.backUp()
	must.Succeed(t, s.Edit(t.Context(), env, "metadata: {annotations: {rackwake.dev/id: after-the-leak}}"))
	s.run("restore", file)
	s.run("keys", "rotate", "--yes")
	s.run("keys", "retire", leaked, "--yes")
	s.run("restore", file)
	if now := s.imageOtherThan(""); now.UID != env.UID || now.Annotations[v1alpha1.IDAnnotation] != "after-the-leak" {
		t.Errorf("the InfraEnv was replaced by %+v", now.ObjectMeta)
	}
}

func TestAPauseAndARestoreUndoTheDeletionOfAnInfraEnv(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	env := s.furnish()
	image, m := s.mount(env), s.newMachine(s.bootConfig(env), 0).boot()
	m.install()
	file, agent := s.backUp(), m.agent()
	s.run("pause")
	must.Succeed(t, s.Delete(t.Context(), env))
	await(s, "lab", func(e *v1beta1.InfraEnv) bool {
		return strings.Contains(rig.Condition(e.Status.Conditions, v1beta1.ConditionImageCreated), "The hub is paused")
	})
	must.Contain(t, s.run("restore", file, "--yes"), "InfraEnv site/lab is being deleted on this hub")
	must.Succeed(t, s.Edit(t.Context(), env, "metadata: {finalizers: null}"))
	s.awaitGone(env)
	s.run("restore", file)
	s.run("resume")
	image.stillWorks(t)
	if m.reaches(v1beta1.StateInstalled); m.agent().UID != agent.UID {
		t.Error("the Agent was deleted")
	}
}

func TestRestoreAsksBeforeReplacingAnInfraEnvThatWasRemadeAfterALeak(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{})
	env, leaked := s.furnish(), s.signer()
	file := s.backUp()
	s.run("keys", "rotate", "--yes")
	s.run("keys", "retire", leaked, "--yes")
	must.Succeed(t, s.Delete(t.Context(), env))
	s.awaitGone(env)
	s.add(rig.InfraEnvManifest("lab", ""))
	remade := s.imageOtherThan("")
	if s.refuses("This hub is not new", "restore", file); s.imageOtherThan("").UID != remade.UID {
		t.Error("the InfraEnv was replaced")
	}
}
