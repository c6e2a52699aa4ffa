package standalone

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
)

const victimDirEnv = "RACKWAKE_TEST_VICTIM_DIR"

func startOwn(t *testing.T, o Options) *Server {
	t.Helper()
	o.UnsafeNoFsync = true
	s, err := Start(t.Context(), o)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, s.Close()) })
	return s
}

func TestOnlyTheTokenGetsIn(t *testing.T) {
	for _, token := range []string{"", "wrong"} {
		config := shared.Config()
		config.BearerToken = token
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})
		if !apierrors.IsUnauthorized(err) {
			t.Errorf("token %q: got %v, want 401", token, err)
		}
	}
	info, err := os.Stat(sharedKubeconfig)
	must.Succeed(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the kubeconfig has mode %v", info.Mode())
	}
}

func TestUnusableDataDir(t *testing.T) {
	_, err := Start(t.Context(), Options{DataDir: filepath.Dir(sharedKubeconfig)})
	wantError(t, err, fmt.Sprintf("in use by another rackwake (process %d)", os.Getpid()))
	_, err = Start(t.Context(), Options{DataDir: sharedKubeconfig})
	wantError(t, err, "not a directory")

	for _, c := range []struct{ file, content, want string }{
		{"format", "\ufeff2\r\n", "written by a newer rackwake"},
		{"format", "", "cannot tell the format"},
		{"api/token", "\n", "delete it to get a new token"},
		{"api/ca.pem", "junk", "delete it to get a new CA"},
		{"etcd/member/snap/db", strings.Repeat("junk", 8192), "open the database"},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, c.file)
		must.Succeed(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must.Succeed(t, os.WriteFile(path, []byte(c.content), 0o600))
		_, err := Start(t.Context(), Options{DataDir: dir})
		wantError(t, err, c.want)
		if after, _ := os.ReadFile(path); string(after) != c.content {
			t.Errorf("%s was changed", c.file)
		}
	}
}

// cancelOn cancels a context when a given line is logged.
type cancelOn struct {
	text   string
	cancel context.CancelFunc
}

func (c cancelOn) Write(line []byte) (int, error) {
	if strings.Contains(string(line), c.text) {
		c.cancel()
	}
	return len(line), nil
}

func TestCancelledStartAndTakenPort(t *testing.T) {
	t.Parallel()
	// Too long and odd for a socket path.
	dir := filepath.Join(t.TempDir(), "my data #1 "+strings.Repeat("x", 100))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	defer taken.Close()
	must.Succeed(t, os.MkdirAll(filepath.Join(dir, "api"), 0o700))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "api/port"), fmt.Appendln(nil, taken.Addr().(*net.TCPAddr).Port), 0o600))

	// The warning comes after etcd is up and before the API server is.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	log := slog.New(slog.NewTextHandler(cancelOn{"moves to a new port", cancel}, nil))
	if _, err := Start(ctx, Options{DataDir: dir, Logger: log, UnsafeNoFsync: true}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancelled start", err)
	}

	s := startOwn(t, Options{DataDir: dir})
	_, err = kubernetes.NewForConfigOrDie(s.Config()).CoreV1().Namespaces().Get(t.Context(), "default", metav1.GetOptions{})
	must.Succeed(t, err)
	must.Succeed(t, s.Close())
	select {
	case <-s.Done():
		t.Error("Done reports a failure after a clean Close")
	default:
	}
}

func TestCertificateRenewsWhileRunning(t *testing.T) {
	t.Parallel()
	s := startOwn(t, Options{DataDir: t.TempDir(), certLifetime: 4 * time.Second})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.Config().CAData)
	var first time.Time
	eventually(t, "a valid certificate is served after the first has expired", func() bool {
		conn, err := tls.Dial("tcp", s.address, &tls.Config{RootCAs: roots})
		if err != nil {
			return false
		}
		defer conn.Close()
		if first.IsZero() {
			first = conn.ConnectionState().PeerCertificates[0].NotAfter
		}
		return time.Since(first) > time.Second
	})
}

func serveUntilKilled(dir string) error {
	s, err := Start(context.Background(), Options{DataDir: dir})
	if err != nil {
		return err
	}
	if err := s.WriteKubeconfig(filepath.Join(dir, "kubeconfig")); err != nil {
		return err
	}
	fmt.Println("ready")
	// Standard input ends if the parent dies first.
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func TestAcknowledgedWritesSurviveKill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// A port of the kernel's choice could go to any connection before the restart.
	must.Succeed(t, os.Mkdir(filepath.Join(dir, "api"), 0o700), os.WriteFile(filepath.Join(dir, "api/port"), []byte(must.Get(proc.FreePorts(1))(t)[0]), 0o600))
	victim := exec.CommandContext(t.Context(), os.Args[0])
	victim.Env, victim.Stderr = append(os.Environ(), victimDirEnv+"="+dir), os.Stderr
	_, err := victim.StdinPipe()
	must.Succeed(t, err)
	out, err := victim.StdoutPipe()
	must.Succeed(t, err)
	must.Succeed(t, victim.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	must.Succeed(t, err)

	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "kubeconfig"))
	must.Succeed(t, err)
	config.QPS = -1
	_, err = installWidgets(config, widgets.Group)
	must.Succeed(t, err)
	custom := dynamic.NewForConfigOrDie(config).Resource(widgets).Namespace("default")
	_, err = custom.Create(t.Context(), newWidget("kept"), metav1.CreateOptions{})
	must.Succeed(t, err)

	secrets := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default")
	const killAfter = 50
	var acknowledged []string
	for i := 0; ; i++ {
		if i == killAfter {
			time.AfterFunc(5*time.Millisecond, func() { _ = victim.Process.Kill() })
		}
		name := fmt.Sprint("secret-", i)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"name": name}}
		if _, err := secrets.Create(t.Context(), secret, metav1.CreateOptions{}); err != nil {
			if i < killAfter {
				t.Fatal(err)
			}
			break
		}
		acknowledged = append(acknowledged, name)
	}
	wantError(t, victim.Wait(), "killed")

	// The old clients go on, so port, CA and token must have lasted too.
	startOwn(t, Options{DataDir: dir})
	for _, name := range acknowledged {
		secret, err := secrets.Get(t.Context(), name, metav1.GetOptions{})
		must.Succeed(t, err)
		if got := string(secret.Data["name"]); got != name {
			t.Errorf("%s holds %q", name, got)
		}
	}
	_, err = custom.Get(t.Context(), "kept", metav1.GetOptions{})
	must.Succeed(t, err)
}
