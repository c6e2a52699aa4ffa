package standalone

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

// cli runs a stock client against the shared server.
type cli struct {
	t                        *testing.T
	program, home, namespace string
	stdin                    string
}

func newCLI(t *testing.T, program, namespace string) cli {
	return cli{t: t, program: testenv.Tool(t, program), home: t.TempDir(), namespace: namespace}
}

func (c cli) command(args string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), c.program, append(strings.Fields(args), "-n", c.namespace)...)
	cmd.Env = []string{"HOME=" + c.home, "KUBECONFIG=" + sharedKubeconfig, "PATH=" + os.Getenv("PATH")}
	cmd.Stdin = strings.NewReader(c.stdin)
	return cmd
}

func (c cli) reading(text string) cli {
	c.stdin = text
	return c
}

func (c cli) expect(succeeds bool, args string, wants []string) {
	c.t.Helper()
	out, err := c.command(args).CombinedOutput()
	if (err == nil) != succeeds {
		c.t.Fatalf("%s: %v\n%s", args, err, out)
	}
	for _, want := range wants {
		if !strings.Contains(string(out), want) {
			c.t.Errorf("%s: no %q in\n%s", args, want, out)
		}
	}
}

func (c cli) prints(args string, wants ...string) { c.t.Helper(); c.expect(true, args, wants) }
func (c cli) fails(args string, wants ...string)  { c.t.Helper(); c.expect(false, args, wants) }

func TestKubectl(t *testing.T) {
	t.Parallel()
	f := newFamily(t)
	k := newCLI(t, "kubectl", f.namespace)
	const list = `{"apiVersion": "v1", "kind": "List", "items": [
		{"apiVersion": "test.rackwake.dev/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": {"size": 3}},
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"size": "3"}}]}`
	edited := func(from, to string) cli { return k.reading(strings.ReplaceAll(list, from, to)) }

	k.prints("version", "Server Version: v1.")
	k.prints("api-resources", "widgets", "secrets", "events.k8s.io/v1")
	k.reading(list).prints("apply -f -", "widget.test.rackwake.dev/w created", "configmap/c created")
	edited("3", "4").prints("apply -f -", "w configured", "c configured")
	edited("3", "0").fails("apply --dry-run=server -f -", "size must be positive")
	edited(`"data"`, `"dta"`).fails("apply -f -", "unknown field")
	edited("3", "5").fails("apply --server-side --field-manager=other -f -", "conflict")
	k.prints("get widgets", "SIZE", " 4")
	k.prints("create secret generic s --from-literal=a=b", "created")
	k.prints("get secrets,cm", "Opaque", "configmap/c")
	k.prints("explain widget.spec.size", "How many slots")
	k.prints("explain secret.stringData", "stringData allows")

	watch := k.command("get widgets -w --no-headers")
	out, err := watch.StdoutPipe()
	must.Succeed(t, err)
	must.Succeed(t, watch.Start())
	lines := bufio.NewScanner(out)
	lines.Scan()
	f.add("later")
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), "later") {
		t.Errorf("the watch printed %q", lines.Text())
	}
	must.Succeed(t, watch.Process.Kill())
	wantError(t, watch.Wait(), "killed")

	k.prints(`patch widget w --subresource=status --type=merge -p {"status":{"conditions":[{"type":"Ready","status":"True"}]}}`, "patched")
	k.prints("wait widget/w --for=condition=Ready", "condition met")
	_, err = kube.CoreV1().Events(f.namespace).Create(t.Context(), &corev1.Event{
		ObjectMeta: named("e"), Message: "the widget woke up",
		InvolvedObject: corev1.ObjectReference{Kind: "Widget", Namespace: f.namespace, Name: "w", UID: f.get("w").GetUID()},
	}, metav1.CreateOptions{})
	must.Succeed(t, err)
	k.prints("describe widget w", "the widget woke up")
	k.prints("describe namespace "+f.namespace, "Active")
	k.prints("events", "the widget woke up")
	k.prints("delete widget w --cascade=foreground", "deleted")
	k.prints("delete namespace "+f.namespace, "deleted")
	k.fails("get secret s", "NotFound")
}

func TestHelm(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t) + "-by-helm"
	helm, k := newCLI(t, "helm", ns), newCLI(t, "kubectl", ns)
	helm.prints("install sample testdata/chart --create-namespace --set size=1", "deployed")
	helm.prints("upgrade sample testdata/chart --set size=2", "REVISION: 2")
	k.prints("get widget sample -o jsonpath=size={.spec.size}", "size=2")
	k.prints("get secret sample -o jsonpath={.data.size}", "Mg==")
	helm.prints("uninstall sample", "uninstalled")
	k.prints("get widgets,secrets", "No resources found")
}
