package configgenerator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/templatetree"
)

const (
	jobInputs  = "/run/rackwake"
	jobUser    = 42401
	jobRetries = 2
	// podPatience is how long a Job may take to make its pod.
	podPatience = 30 * time.Second
)

// jobName is also the name of the Secret with its request.
func jobName(g *generator) string {
	return fit("generate-config-"+g.Name, validation.DNS1123LabelMaxLength)
}

func (r *reconciler) jobTemplates() string { return cmp.Or(r.Templates, templatetree.StockPath) }

func (r *reconciler) jobCommand() []string {
	return append([]string{"rackwake"}, r.arguments(r.jobTemplates(), jobInputs, corev1.TerminationMessagePathDefault)...)
}

func (r *reconciler) startJob(ctx context.Context, g *generator, w *work) error {
	request := &corev1.Secret{ObjectMeta: ownedBy(g, jobName(g)), Data: map[string][]byte{generate.RequestKey: w.request.Encode(true)}}
	if err := r.live.Create(ctx, request); err != nil {
		// The text hides that it exists, which would else pass for a stale cache.
		return fmt.Errorf("cannot make the Secret %s: %s", request.Name, err.Error())
	}
	if err := r.live.Create(ctx, r.job(g, w)); err != nil {
		return fmt.Errorf("cannot make the Job %s: %s", request.Name, err.Error())
	}
	return nil
}

func (r *reconciler) job(g *generator, w *work) *batchv1.Job {
	container := corev1.Container{
		Name: "generateplaybooks", Image: w.image, Command: r.jobCommand(),
		Env:                      []corev1.EnvVar{{Name: "ConfigHash", Value: w.hash}, {Name: "OSPVersion", Value: w.request.Release}},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		Resources:                corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("512Mi")}},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}},
	}
	volumes := []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	mount := func(folder string, source corev1.VolumeSource) {
		volumes = append(volumes, corev1.Volume{Name: folder, VolumeSource: source})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: folder, MountPath: path.Join(jobInputs, folder), ReadOnly: true})
	}
	mount(generate.RequestMount, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: jobName(g)}})
	for _, named := range [][2]string{{generate.RenderedMount, renderedName(g)}, {generate.EnvironmentsMount, g.Spec.HeatEnvConfigMap}, {generate.TarballsMount, g.Spec.TarballConfigMap}} {
		if named[1] != "" {
			mount(named[0], corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: named[1]}}})
		}
	}
	job := &batchv1.Job{ObjectMeta: ownedBy(g, jobName(g)), Spec: batchv1.JobSpec{BackoffLimit: new(int32(jobRetries))}}
	job.Annotations = map[string]string{runAnnotation: w.key}
	if g.Spec.Interactive {
		container.Command = []string{"sleep", "infinity"}
	} else {
		job.Spec.ActiveDeadlineSeconds = new(int64((jobRetries + 1) * generate.Timeout.Seconds()))
	}
	job.Spec.Template.Spec = corev1.PodSpec{
		Containers: []corev1.Container{container}, Volumes: volumes, RestartPolicy: corev1.RestartPolicyNever,
		// The pipeline makes no API call.
		AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsUser: new(int64(jobUser)), RunAsGroup: new(int64(jobUser)), RunAsNonRoot: new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	return job
}

// observeJob goes by the Job's own conditions, since one failed pod is not the end while retries remain.
func (r *reconciler) observeJob(ctx context.Context, g *generator) (*run, error) {
	job := &batchv1.Job{}
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: g.Namespace, Name: jobName(g)}, job); err != nil || !isOurs(job) {
		return nil, client.IgnoreNotFound(err)
	}
	var pods corev1.PodList
	if err := r.live.List(ctx, &pods, client.InNamespace(g.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}); err != nil {
		return nil, err
	}
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	current, last := &run{key: job.Annotations[runAnnotation], obstacle: obstacleOf(job, pods.Items, time.Now())}, generate.Report{}
	for _, pod := range pods.Items {
		for _, status := range pod.Status.ContainerStatuses {
			if ended := status.State.Terminated; ended != nil {
				if last = (generate.Report{}); json.Unmarshal([]byte(ended.Message), &last) != nil {
					last.Failure = strings.TrimSpace(fmt.Sprintf("the pod %s ended with code %d (%s) %s", pod.Name, ended.ExitCode, ended.Reason, ended.Message))
				}
			}
		}
	}
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			current.report = &generate.Report{}
		case condition.Type == batchv1.JobFailed:
			last.Failure = cmp.Or(last.Failure, fmt.Sprintf("the Job %s failed: %s", job.Name, condition.Message))
			current.report = &last
		}
	}
	return current, nil
}

// obstacleOf says why a Job does not run, or "".
func obstacleOf(job *batchv1.Job, pods []corev1.Pod, now time.Time) (obstacle string) {
	if len(pods) == 0 && now.Sub(job.CreationTimestamp.Time) > podPatience {
		return fmt.Sprintf(`The Job %s has no pod, as when a quota or a security policy refuses it; "kubectl describe job" says why.`, job.Name)
	}
	for _, pod := range pods {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
				obstacle = fmt.Sprintf("The pod %s cannot start: %s: %s", pod.Name, condition.Reason, condition.Message)
			}
		}
		for _, status := range pod.Status.ContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" {
				obstacle = fmt.Sprintf("The pod %s cannot start: %s: %s", pod.Name, waiting.Reason, waiting.Message)
			}
		}
	}
	return obstacle
}

func (r *reconciler) deleteJob(ctx context.Context, g *generator) error {
	for _, object := range []client.Object{&batchv1.Job{}, &corev1.Secret{}} {
		err := r.live.Get(ctx, client.ObjectKey{Namespace: g.Namespace, Name: jobName(g)}, object)
		if err == nil && isOurs(object) {
			// A Job's pods are otherwise left running.
			err = r.live.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
