package openstack_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/templatetree"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// nextPod returns a pod of the present Job that has not run.
func (w *workshop) nextPod() (pod *corev1.Pod) {
	w.t.Helper()
	eventually(w.t, "the Job has a new pod", func() bool {
		var job batchv1.Job
		var pods corev1.PodList
		if w.Get(w.t.Context(), w.key("generate-config-default"), &job) != nil {
			return false
		}
		must.Succeed(w.t, w.List(w.t.Context(), &pods, client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}))
		i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending })
		if i >= 0 {
			pod = &pods.Items[i]
		}
		return i >= 0
	})
	return pod
}

// actAsKubelet fills a pod's volumes, runs its command on this machine, and reports how that ended.
func (w *workshop) actAsKubelet(pod *corev1.Pod) {
	t, root, container := w.t, w.t.TempDir(), pod.Spec.Containers[0]
	for i, volume := range pod.Spec.Volumes {
		files := templatetree.Tree{}
		if volume.Secret != nil {
			files = await(w.site, volume.Secret.SecretName, func(*corev1.Secret) bool { return true }).Data
		} else if volume.ConfigMap != nil {
			found := await(w.site, volume.ConfigMap.Name, func(*corev1.ConfigMap) bool { return true })
			files.Put("", found.BinaryData)
			for name, text := range found.Data {
				files[name] = []byte(text)
			}
		}
		must.Succeed(t, files.Write(filepath.Join(root, container.VolumeMounts[i].MountPath)))
	}
	var args []string
	inPod := strings.NewReplacer("=/run/", "="+root+"/run/", "=/dev/", "="+root+"/", "=/templates", "="+smallTree)
	for _, arg := range container.Command[1:] {
		args = append(args, inPod.Replace(arg))
	}
	ended, phase := &corev1.ContainerStateTerminated{}, corev1.PodSucceeded
	if failure, ok := errors.AsType[*exec.ExitError](w.Command(t.Context(), args...).Run()); ok {
		ended.ExitCode, phase = int32(failure.ExitCode()), corev1.PodFailed
	}
	ended.Message = string(must.Get(os.ReadFile(filepath.Join(root, "termination-log")))(t))
	before := pod.DeepCopy()
	pod.Status.Phase, pod.Status.ContainerStatuses = phase, []corev1.ContainerStatus{{Name: container.Name, State: corev1.ContainerState{Terminated: ended}}}
	must.Succeed(t, w.Status().Patch(t.Context(), pod, client.MergeFrom(before)))
}

// The API server, the Job controller and the chart's role are real. The test stands in for the kubelet.
func TestOnAClusterARunIsAJob(t *testing.T) {
	t.Parallel()
	needHeat(t)
	if err := cluster.Available(); err != nil {
		testenv.Missing(t, err)
	}
	c := must.Get(cluster.Start(t.Context(), cluster.Options{Controllers: true}))(t)
	t.Cleanup(c.Stop)
	account := must.Get(rig.InstallChart(t.Context(), c, t.TempDir()))(t)
	s := ownSite(t, rig.Options{Kubeconfig: c.KubeconfigPath(), Account: account, Args: []string{"--openstack-image", "registry.example.com/heat:1", "--openstack-templates", "/templates"}})
	s.edit(&corev1.Namespace{ObjectMeta: (&workshop{site: s}).meta(s.namespace)}, "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}")
	w := furnish(s)
	w.add(tarballManifest(t, "nics/a.j2", "nic"), generatorManifests("tarballConfigMap: tarballs", "a: ["))
	gone := func() {
		t.Helper()
		eventually(t, "the Job, its request and its Heat are gone", func() bool {
			key := w.key("generate-config-default")
			return w.Get(t.Context(), key, &batchv1.Job{}) != nil && w.Get(t.Context(), key, &corev1.Secret{}) != nil && w.Get(t.Context(), w.key("default"), &ospv1.OpenStackEphemeralHeat{}) != nil
		})
	}
	for range 3 {
		pod := w.nextPod()
		// While retries remain, a failed pod is no failure.
		w.reaches("Generating/ConfigCreate", "")
		w.actAsKubelet(pod)
	}
	w.reaches("Error/JobFailed", "site.yaml is not valid YAML")
	gone()

	w.setSpec("interactive: true")
	w.reaches("Generating/ConfigCreate", "sleeps")
	sleeper := w.nextPod()
	if sleeper.Spec.Containers[0].Command[0] != "sleep" {
		t.Errorf("an interactive pod runs %v", sleeper.Spec.Containers[0].Command)
	}
	w.setEnvironment(parameters("Greeting: from a Job"))
	w.setSpec("interactive: false")
	w.reaches("Generating/ConfigCreate", "Generating")
	w.actAsKubelet(w.nextPod())
	must.Contain(t, w.git.Git("show", w.finishes("")+":tripleo-ansible/global_vars.yaml"), "greeting: from a Job")
	gone()
	if log := string(must.Get(os.ReadFile(w.LogPath()))(t)); strings.Contains(log, "forbidden") || len(w.versions()) != 1 {
		t.Errorf("the versions are %v, and the log is:\n%s", w.versions(), log)
	}
}
