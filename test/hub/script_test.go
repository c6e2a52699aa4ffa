package hub_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// installedPath is a PATH on which this binary is rackwake, and kubectl's plugin.
func installedPath(t *testing.T) string {
	t.Helper()
	dir, self := t.TempDir(), must.Get(os.Executable())(t)
	for name, program := range map[string]string{"rackwake": self, "kubectl-rackwake": self, "kubectl": testenv.Tool(t, "kubectl")} {
		must.Succeed(t, os.Symlink(program, filepath.Join(dir, name)))
	}
	return dir + ":" + os.Getenv("PATH")
}

func TestScripts(t *testing.T) {
	t.Parallel()
	hub, path, image := must.Get(sharedHub())(t), installedPath(t), agenttest.Serve(t, agenttest.Image(t, 512))
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			namespace := fmt.Sprintf("script-%d", sites.Add(1))
			env.Vars = append(env.Vars, "PATH="+path, "HOME="+env.WorkDir, rig.ProgramVariable+"=1", "KUBECONFIG="+filepath.Join(env.WorkDir, "kubeconfig"), "NS="+namespace, "URL="+image.URL, "DIGEST="+image.SHA256)
			kubeconfig, err := os.ReadFile(hub.KubeconfigPath())
			if err != nil {
				return err
			}
			return os.WriteFile(env.Getenv("KUBECONFIG"), kubeconfig, 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// until PATTERN COMMAND… repeats a command until its output matches.
			"until": func(ts *testscript.TestScript, _ bool, args []string) {
				for began := time.Now(); ts.Exec(args[1], args[2:]...) != nil || !regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout")); time.Sleep(200 * time.Millisecond) {
					if time.Since(began) > patience {
						ts.Fatalf("the output never matched")
					}
				}
			},
			// exits CODE COMMAND… is exec for one exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("it ended with %v", err)
				}
			},
		},
	})
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	s := newSite(t)
	var visit func(words ...string)
	visit = func(words ...string) {
		help := string(must.Get(s.Command(t.Context(), append(words, "--help")...).Output())(t))
		_, list, isGroup := strings.Cut(help, "Available Commands:\n")
		if !isGroup && !strings.Contains(help, "Examples:\n") {
			t.Errorf("rackwake %s has no example", words)
		}
		list, _, _ = strings.Cut(list, "\n\n")
		for line := range strings.Lines(list) {
			if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
				visit(append(words, name)...)
			}
		}
	}
	visit()
}

func TestTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "python3")
	testenv.Tool(t, "sfdisk")
	dir, ports := t.TempDir(), must.Get(proc.FreePorts(3))(t)
	environment := []string{
		"PATH=" + installedPath(t), "HOME=" + dir, rig.ProgramVariable + "=1", "RACKWAKE_DISCOVERY_IMAGE=" + builtInISO,
		"RACKWAKE_LISTEN=127.0.0.1:" + ports[0], "RACKWAKE_ADMIN_LISTEN=127.0.0.1:" + ports[1],
	}
	shell := func(line string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(line, "8000", ports[2]))
		command.Dir, command.Env = dir, environment
		return command
	}
	hosts := func(state string) int {
		out, _ := shell("rackwake hosts").Output()
		return strings.Count(string(out), state)
	}
	// A reader looks at what a program prints before typing on.
	started := map[string]func() bool{
		"up":       func() bool { return shell("rackwake why infraenv/default").Run() == nil },
		"simulate": func() bool { return hosts("known-unbound") == 3 },
		"-m": func() bool {
			_, err := rig.Fetch(t.Context(), must.Get(sharedHub())(t).HTTP, "http://127.0.0.1:"+ports[2])
			return err == nil
		},
	}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllSubmatch(must.Get(os.ReadFile(rig.Checkout("docs/tutorial.md")))(t), -1) {
		for line := range strings.SplitSeq(string(block[1]), "\n") {
			if line, background := strings.CutSuffix(line, " &"); background {
				command := shell("exec " + line)
				must.Succeed(t, command.Start())
				t.Cleanup(func() { _ = command.Wait() })
				eventually(t, strconv.Quote(line)+" is up", started[strings.Fields(line)[1]])
			} else if out, err := shell(line).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", line, err, out)
			}
		}
	}
	if installed := hosts(" installed "); installed != 3 {
		t.Errorf("%d hosts are installed", installed)
	}
}
