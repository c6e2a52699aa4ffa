package spoke

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/wire"
)

// ReclaimNamespace holds the reclaim pods on a target cluster.
const ReclaimNamespace = "rackwake-reclaim"

const reclaimAccount = "reclaim"

func reclaimName(node string) string { return "reclaim-" + node }

// ReclaimPod is what became of the pod.
type ReclaimPod struct {
	// Waiting says why it has not started, and Failure why it has ended.
	Waiting, Failure string
}

// RunReclaimPod makes the pod that starts discovery on a node, unless it is there.
func (c *Cluster) RunReclaimPod(ctx context.Context, node, image string, plan func() (wire.Reclaim, error)) (state ReclaimPod, err error) {
	err = c.Call(ctx, func(ctx context.Context) error {
		pod, err := c.Typed.CoreV1().Pods(ReclaimNamespace).Get(ctx, reclaimName(node), metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			if err == nil {
				state = stateOf(pod)
			}
			return err
		}
		order, flaw := plan()
		if flaw != nil {
			state.Failure = flaw.Error()
			return nil //nolint:nilerr // It is the reclaim's outcome, and no fault of the cluster.
		}
		if err = c.createReclaimPod(ctx, node, image, order); apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
			state.Failure, err = "the cluster refused the reclaim pod: "+err.Error(), nil
		}
		return err
	})
	return state, err
}

func stateOf(pod *corev1.Pod) (state ReclaimPod) {
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.State.Terminated; ended != nil {
			lines := strings.Split(strings.TrimSpace(ended.Message), "\n")
			state.Failure = cmp.Or(lines[len(lines)-1], fmt.Sprintf("the reclaim pod ended with status %d", ended.ExitCode))
		} else if waiting := container.State.Waiting; waiting != nil {
			switch waiting.Reason {
			case "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
				state.Failure = fmt.Sprintf("the node cannot pull the image %s (%s); check --agent-image", container.Image, waiting.Reason)
			default:
				state.Waiting = "its pod is waiting: " + waiting.Reason
			}
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		state.Failure = cmp.Or(state.Failure, "the reclaim pod failed: "+pod.Status.Message)
	}
	return state
}

func (c *Cluster) createReclaimPod(ctx context.Context, node, image string, order wire.Reclaim) error {
	text, err := json.Marshal(order)
	if err != nil {
		return err
	}
	if err := c.prepareReclaimNamespace(ctx); err != nil {
		return err
	}
	meta := metav1.ObjectMeta{Name: reclaimName(node)}
	secrets, secret := c.Typed.CoreV1().Secrets(ReclaimNamespace), &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{wire.ReclaimVariable: text}}
	if _, err = secrets.Create(ctx, secret, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return err
	}
	_, err = c.Typed.CoreV1().Pods(ReclaimNamespace).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		NodeName: node, HostPID: true, HostNetwork: true, RestartPolicy: corev1.RestartPolicyNever, PriorityClassName: "system-node-critical",
		ServiceAccountName: reclaimAccount, AutomountServiceAccountToken: new(false), Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers: []corev1.Container{{
			Name: "reclaim", Image: image, ImagePullPolicy: corev1.PullIfNotPresent, Args: []string{"reclaim"},
			EnvFrom:                  []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: meta.Name}}}},
			SecurityContext:          &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		}},
	}}, metav1.CreateOptions{})
	return err
}

func (c *Cluster) prepareReclaimNamespace(ctx context.Context) error {
	meta, options := metav1.ObjectMeta{Name: reclaimAccount}, metav1.CreateOptions{}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ReclaimNamespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"}}}
	if _, err := c.Typed.CoreV1().Namespaces().Create(ctx, namespace, options); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if _, err := c.Typed.CoreV1().ServiceAccounts(ReclaimNamespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, options); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	// The role exists only on OpenShift, and only there is it needed.
	_, err := c.Typed.RbacV1().RoleBindings(ReclaimNamespace).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:openshift:scc:privileged"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: reclaimAccount, Namespace: ReclaimNamespace}},
	}, options)
	return client.IgnoreNotFound(client.IgnoreAlreadyExists(err))
}

// RemoveReclaimPod removes a node's reclaim pod and its Secret. It does not
// wait for the kubelet, which a reclaim ends.
func (c *Cluster) RemoveReclaimPod(ctx context.Context, node string) error {
	return c.Call(ctx, func(ctx context.Context) error {
		core := c.Typed.CoreV1()
		return errors.Join(
			client.IgnoreNotFound(core.Pods(ReclaimNamespace).Delete(ctx, reclaimName(node), *metav1.NewDeleteOptions(0))),
			client.IgnoreNotFound(core.Secrets(ReclaimNamespace).Delete(ctx, reclaimName(node), metav1.DeleteOptions{})),
		)
	})
}
