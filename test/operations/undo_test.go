package operations_test

import (
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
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
	must.Succeed(t, s.Delete(t.Context(), env))
	s.refuses("InfraEnv site/lab is being deleted", "restore", file, "--yes")
	must.Succeed(t, s.Edit(t.Context(), agent, release))
	s.awaitGone(env, agent)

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
	if out := s.run("restore", file); s.signer() != rotated || strings.Contains(out, "signs") {
		t.Errorf("the key %s signs in place of %s, after:\n%s", s.signer(), rotated, out)
	}
	s.run("keys", "retire", leaked, "--yes")

	s.wipe()
	own := s.signer()
	must.Contain(t, s.run("restore", file), "The key "+leaked+" then signs, in place of "+own)
	if s.signer() != leaked {
		t.Errorf("a new hub signs with %s", s.signer())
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
