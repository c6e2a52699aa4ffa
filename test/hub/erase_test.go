package hub_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

// through returns a kubeconfig whose requests pass an interposer.
func (s *site) through(interposer *rig.Interposer) string {
	t := s.t
	kubeconfig, server := filepath.Join(t.TempDir(), "kubeconfig"), must.Get(clientcmd.BuildConfigFromFlags("", s.KubeconfigPath()))(t)
	must.Succeed(t, os.WriteFile(kubeconfig, must.Get(interposer.Start(t.Context(), server))(t), 0o600))
	return kubeconfig
}

func TestAnErasureWhoseCommandFailsIsWithdrawn(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.profile("os", "None", "")
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.reaches(v1beta1.StateKnownUnbound)
	s.prints(0, "pause")
	isGone := func() { eventually(t, "the request is gone", func() bool { return m.record().Erasure == nil }) }

	// Under nohup, the command would otherwise inherit a SIGHUP that is ignored.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for _, interruption := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		log := filepath.Join(t.TempDir(), "log")
		output := must.Get(os.Create(log))(t)
		erase := s.Command(t.Context(), "erase", m.name, "--disk", "sdb", "--yes", "-n", s.namespace)
		erase.Stdout, erase.Stderr = output, output
		must.Succeed(t, erase.Start(), output.Close())
		said := func() string { return string(must.Get(os.ReadFile(log))(t)) }
		eventually(t, "the command names the pause", func() bool { return strings.Contains(said(), "The hub is paused") })
		m.says(v1alpha1.ConditionDisksErased, "About to erase")
		s.prints(0, "why "+m.name, "About to erase", "To withdraw")
		must.Succeed(t, erase.Process.Signal(interruption))
		if err := erase.Wait(); err == nil || !strings.Contains(said(), "interrupted; nothing of") {
			t.Errorf("at %s it ended with %v: %s", interruption, err, said())
		}
		isGone()
	}

	losesTheReply := rig.Interposer{Write: func(r *http.Request) rig.Fault {
		patch, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(patch)); bytes.Contains(patch, []byte(v1alpha1.ConfirmEraseAnnotation+`":"`)) {
			return rig.FailAfter
		}
		return rig.NoFault
	}}
	s.prints(1, "erase "+m.name+" --disk sdb --yes --kubeconfig "+s.through(&losesTheReply), "an injected fault", "; nothing of")
	isGone()

	s.prints(0, "resume")
	m.install("os")
	if m.bootFiles(); m.record().Erasure != nil {
		t.Errorf("the host has the erasure %+v", m.record().Erasure)
	}
}
