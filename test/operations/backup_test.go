package operations_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/backup"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

func readBackup(t *testing.T, path string) *backup.Backup {
	t.Helper()
	return must.Get(backup.Read(bytes.NewReader(must.Get(os.ReadFile(path))(t))))(t)
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func gunzip(t *testing.T, path string) []byte {
	t.Helper()
	return must.Get(io.ReadAll(must.Get(gzip.NewReader(bytes.NewReader(must.Get(os.ReadFile(path))(t))))(t)))(t)
}

func TestBackupIsOfOneMoment(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *site{
		"up":      func(t *testing.T) *site { return startHub(t, rig.Options{}) },
		"cluster": func(t *testing.T) *site { return chartHub(t, startCluster(t), nil) },
	} {
		t.Run(name, func(t *testing.T) { checkOneMoment(start(t)) })
	}
}

// checkOneMoment counts up in the first and the last object that a backup reads. They never differ by more than one.
func checkOneMoment(s *site) {
	t := s.t
	s.furnish()
	const filler = 510 // More than a page.
	var makers errgroup.Group
	makers.SetLimit(16)
	for i := range filler {
		makers.Go(func() error {
			return s.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: named(fmt.Sprint("filler-", i))})
		})
	}
	must.Succeed(t, makers.Wait())
	s.add("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: last}")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		for count := 1; ctx.Err() == nil; count++ {
			change := fmt.Sprintf("metadata: {labels: {count: '%d'}}", count)
			if s.Edit(ctx, &v1alpha1.InstallProfile{ObjectMeta: named("os")}, change) != nil || s.Edit(ctx, &corev1.ConfigMap{ObjectMeta: named("last")}, change) != nil {
				return
			}
		}
	}()
	previous := 0
	for range testenv.Rounds(3, 30) {
		counts, fillers := map[string]int{}, 0
		for _, object := range readBackup(t, s.backUp()).Objects {
			if counts[object.Name], _ = strconv.Atoi(object.Labels["count"]); strings.HasPrefix(object.Name, "filler-") {
				fillers++
			}
		}
		if lead := counts["os"] - counts["last"]; lead < 0 || lead > 1 || counts["os"] <= previous || fillers != filler {
			t.Fatalf("the counts are %d and %d, after %d, with %d other objects", counts["os"], counts["last"], previous, fillers)
		}
		previous = counts["os"]
	}
}

func TestRestoreKeepsWhatIsThereAndSaysWhatWillNotCarryOver(t *testing.T) {
	t.Parallel()
	s := startHub(t, rig.Options{Args: []string{"--default-infraenv"}})
	ctx := t.Context()
	s.furnish()
	var image mounted
	eventually(t, "the default InfraEnv has an image", func() bool {
		env := &v1beta1.InfraEnv{}
		if s.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, env) == nil && env.Status.ISODownloadURL != "" {
			image = s.mount(env)
		}
		return image.url != ""
	})
	owner := await(s, "os", func(*v1alpha1.InstallProfile) bool { return true })
	s.add(`apiVersion: v1
kind: Secret
metadata:
  name: unread
  ownerReferences:
  - {apiVersion: rackwake.dev/v1alpha1, kind: InstallProfile, name: os, uid: `+string(owner.UID)+`}
  - {apiVersion: example.test/v1, kind: Stranger, name: a, uid: unknown}
stringData: {password: hunter2}`, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: leaving, finalizers: [example.test/hold]}")
	must.Succeed(t, s.Delete(ctx, &corev1.ConfigMap{ObjectMeta: named("leaving")}))
	apply := func(value string) error {
		object := must.Get(rig.Objects(namespace, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: applied}\ndata: {a: "+value+"}"))(t)[0]
		return s.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("gitops"))
	}
	must.Succeed(t, apply("first"))
	file := s.backUp()
	if mode := must.Get(os.Stat(file))(t).Mode().Perm(); mode != 0o600 {
		t.Errorf("the backup has the mode %v", mode)
	}
	checkBadFiles(s, file)

	s.wipe()
	eventually(t, "the new hub has its own default InfraEnv", func() bool { return strings.Count(s.log(), "Boot machines from") == 2 })
	s.refuses("ConfigMap site/leaving was being deleted", "restore", file)
	must.Contain(t, s.run("restore", file, "--dry-run"), "2 InfraEnv", "nothing was changed")
	if err := s.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}); !apierrors.IsNotFound(err) {
		t.Fatalf("a restore that was declined made the namespace: %v", err)
	}
	piped := s.Command(ctx, "restore", "-", "--yes")
	piped.Stdin = bytes.NewReader(append([]byte("\ufeff"), bytes.ReplaceAll(gunzip(t, file), []byte("\n"), []byte("\r\n"))...))
	must.Contain(t, string(must.Get(piped.Output())(t)), "Restored")
	image.stillWorks(t)
	owner = await(s, "os", func(*v1alpha1.InstallProfile) bool { return true })
	secret := await(s, "unread", func(*corev1.Secret) bool { return true })
	if string(secret.Data["password"]) != "hunter2" || len(secret.OwnerReferences) != 1 || secret.OwnerReferences[0].UID != owner.UID || len(secret.Annotations) > 0 {
		t.Errorf("the Secret came back as %+v", secret)
	}
	must.Succeed(t, apply("second"))
	must.Contain(t, s.run("restore", file), "To restore: nothing")
	if kept := await(s, "applied", func(*corev1.ConfigMap) bool { return true }); kept.Data["a"] != "second" {
		t.Errorf("a second restore left %v", kept.Data)
	}

	other := filepath.Join(t.TempDir(), "other.iso")
	must.Succeed(t, isotest.BuiltIn(other))
	must.Succeed(t, os.WriteFile(other, append(must.Get(os.ReadFile(other))(t), make([]byte, 2048)...), 0o600))
	elsewhere := startHub(t, rig.Options{Args: []string{"--discovery-image", other}})
	must.Contain(t, elsewhere.run("restore", file, "--dry-run"), "Booted hosts call https://127.0.0.1:", "built-in image is not the one")
	elsewhere.newMachine(elsewhere.bootConfig(elsewhere.furnish()), 0).boot()
	elsewhere.refuses("another InfraEnv site/lab, with hosts of its own", "restore", file, "--yes")
}

func checkBadFiles(s *site, good string) {
	t, dir := s.t, s.t.TempDir()
	packed, plain := must.Get(os.ReadFile(good))(t), string(gunzip(t, good))
	flipped := bytes.Clone(packed)
	flipped[len(flipped)-6] ^= 1
	for i, c := range []struct{ content, says string }{
		{"", `not made by "rackwake backup"`},
		{"apiVersion: v1\nkind: Secret\n", `not made by "rackwake backup"`},
		{string(packed[:len(packed)/2]), "cut short or damaged"},
		{string(flipped), "cut short or damaged"},
		{plain[:strings.LastIndex(plain[:len(plain)-1], "\n")], "objects and should hold"},
		{plain + "{}\n", "not a Kubernetes object"},
		{strings.Replace(plain, `"rackwakeBackup":1`, `"rackwakeBackup":99`, 1), "has format 99"},
		{strings.Replace(plain, "rackwake.dev/v1alpha1\",\"kind\":\"InstallProfile\",\"metadata", "rackwake.dev/v9\",\"kind\":\"InstallProfile\",\"metadata", 1), "does not serve rackwake.dev/v9"},
	} {
		path := filepath.Join(dir, strconv.Itoa(i))
		must.Succeed(t, os.WriteFile(path, []byte(c.content), 0o600))
		s.refuses(c.says, "restore", path)
	}
	s.refuses("it is a directory", "restore", dir)
	s.refuses("not a plain file", "backup", dir)
	s.refuses("no such file or directory", "backup", filepath.Join(dir, "absent", "file"))
	s.refuses("--hub-namespace", "backup", good, "--hub-namespace", "typo")
	if after := must.Get(os.ReadFile(good))(t); !bytes.Equal(after, packed) {
		t.Error("a backup that failed changed the last one")
	}
}
