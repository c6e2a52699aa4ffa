package operations_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// smallDisk returns a folder on a file system of its own, which another process holds in a mount namespace.
func smallDisk(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	holder := exec.Command(testenv.Tool(t, "unshare"), "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=320m disk "$0" && echo && exec sleep infinity`, dir)
	mounted := must.Get(holder.StdoutPipe())(t)
	process := must.Get(proc.Start(holder))(t)
	t.Cleanup(process.Kill)
	if !bufio.NewScanner(mounted).Scan() {
		testenv.Missing(t, fmt.Errorf("this user may not mount a tmpfs in a namespace: %w", process.Wait()))
	}
	return fmt.Sprintf("/proc/%d/root%s", process.PID(), dir)
}

// fill takes all but so many bytes of a disk, until the returned function is called.
func fill(t *testing.T, dir string, leave int64) (free func()) {
	t.Helper()
	var disk syscall.Statfs_t
	must.Succeed(t, syscall.Statfs(dir, &disk))
	ballast := must.Get(os.CreateTemp(dir, "ballast"))(t)
	must.Get(ballast.Write(make([]byte, int64(disk.Bavail)*int64(disk.Bsize)-leave)))(t) //nolint:unconvert // The type differs between systems.
	must.Succeed(t, ballast.Close())
	return func() { must.Succeed(t, os.Remove(ballast.Name())) }
}

func TestFullDiskIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	disk, dir := smallDisk(t), t.TempDir()
	must.Succeed(t, os.Symlink(disk, filepath.Join(dir, "data")))
	s := startHub(t, rig.Options{Dir: dir, Args: []string{"--default-infraenv"}})
	image := s.mount(s.furnish())
	s.add(rig.InfraEnvManifest("spare", ""))
	const full = "is full; free at least 128 MiB"
	create := func() error { return s.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: named("new")}) }

	free := fill(t, disk, 20<<20)
	must.Contain(t, fmt.Sprint(create()), full, filepath.Join(dir, "data"))
	// It starts, serves and can be backed up as it is.
	must.Succeed(t, s.Stop())
	must.Succeed(t, s.Resume(t.Context()))
	eventually(t, "the log tells", func() bool { return strings.Contains(s.log(), full) })
	image.stillWorks(t)
	must.Contain(t, s.run("backup", filepath.Join(t.TempDir(), "backup")), "3 InfraEnv")
	// A default InfraEnv that is missing waits for room.
	env := &v1beta1.InfraEnv{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "default"}}
	exists := func() bool { return s.Get(t.Context(), client.ObjectKeyFromObject(env), env) == nil }
	must.Succeed(t, s.Delete(t.Context(), env))
	eventually(t, "the default InfraEnv is gone", func() bool { return !exists() })
	must.Succeed(t, s.Stop())
	must.Succeed(t, s.Resume(t.Context()))
	eventually(t, "the log tells", func() bool { return strings.Contains(s.log(), "cannot make the default InfraEnv") })
	free()
	must.Succeed(t, create())
	eventually(t, "the default InfraEnv is back", exists)

	must.Succeed(t, s.Stop())
	free = fill(t, disk, 0)
	// With no room at all it mostly stops, at times just after it became ready. Either way it must say why.
	if s.Resume(t.Context()) == nil && strings.Contains(fmt.Sprint(s.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: named("refused")})), full) {
		s.Process.Kill()
	} else {
		eventually(t, "the hub has stopped", func() bool { return s.Process.Ended() != nil })
		must.Contain(t, s.Process.LogTail(), "rackwake: the disk of the data directory")
	}
	if strings.Contains(s.log(), "goroutine ") {
		t.Error("a start with no room at all crashed")
	}
	free()
	must.Succeed(t, s.Resume(t.Context()))
	await(s, "new", func(*corev1.ConfigMap) bool { return true })
}
