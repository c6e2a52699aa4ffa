package hub_test

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

// follower is a running command whose output is piped.
type follower struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
}

func (s *site) follower(args ...string) *follower {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	command := s.Command(ctx, append(args, "-n", s.namespace)...)
	lines := bufio.NewScanner(must.Get(command.StdoutPipe())(s.t))
	command.Stderr = command.Stdout
	must.Succeed(s.t, command.Start())
	s.t.Cleanup(func() { cancel(); _ = command.Wait() })
	return &follower{command, s.t, lines}
}

// says reads up to a line that has all the texts, and returns the lines before it.
func (f *follower) says(texts ...string) string {
	f.t.Helper()
	var earlier strings.Builder
	for f.lines.Scan() {
		if holdsAll(f.lines.Text(), texts) {
			return earlier.String()
		}
		earlier.WriteString(f.lines.Text() + "\n")
	}
	f.t.Fatalf("the command ended with no line that has %q:\n%s", texts, &earlier)
	return ""
}

func TestWaitOutlastsARestartOfTheAPIServer(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.profile("os", "None", "")
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.reaches(v1beta1.StateKnownUnbound)
	m.install("os")
	m.bootFiles()
	waiting := s.follower("wait", m.name)
	waiting.says("Rebooting")
	s.Process.Kill()
	waiting.says("cannot read the hosts")
	s.prints(1, "wait "+m.name, "refused")
	must.Succeed(t, s.Resume(t.Context()))
	m.firstBoot()
	if between := waiting.says("100% Done"); strings.Contains(between, "cannot read") {
		t.Errorf("it warned again:\n%s", between)
	}
	must.Succeed(t, waiting.Wait())
}

func TestAPipedWatchTellsOfARemovedHost(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: node-1, labels: {%s: lab}}, spec: {online: true, bootMACAddress: %q}}`,
		v1beta1.InfraEnvLabel, sim.Inventory(s.namespace, 0).Interfaces[0].MACAddress))
	watching := s.follower("hosts", "-w", "-o", "wide")
	watching.says("node-1", "expected")
	m := s.boot(env, 0)
	earlier := watching.says(m.name, "known-unbound")
	if strings.Contains(earlier, "removed") {
		t.Errorf("a host that appeared is shown as removed:\n%s", earlier)
	}
	named := s.follower("hosts", "-w", m.name)
	named.says("known-unbound")
	m.powerOff()
	s.prints(0, "forget --yes "+m.name)
	watching.says(m.name, "removed")
	named.says("removed")
}

func TestAPipedWatchKeepsItsColumnsAndRepeatsNoRow(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.reaches(v1beta1.StateKnownUnbound)
	watching := s.follower("hosts", "-w")
	watching.says("known-unbound")
	column := strings.Index(watching.lines.Text(), "known-unbound")

	// Only the wide table shows the approval.
	wide := s.follower("hosts", "-w", "-o", "wide")
	wide.says("false")
	m.edit(`{"spec": {"approved": true}}`)
	wide.says("true")
	m.edit(`{"spec": {"hostname": "z"}}`)
	if between := watching.says("z  "); between != "" || strings.Index(watching.lines.Text(), "known-unbound") != column {
		t.Errorf("the state belongs in column %d of the next line:\n%s%s", column, between, watching.lines.Text())
	}
}
