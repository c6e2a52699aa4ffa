package spoke

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/usertext"
)

// ErrDisowned means that a Node has the host's name and is not the host's.
var ErrDisowned = errors.New("the Node is now another machine's")

// Drain cordons a Node and asks its pods to leave, within their disruption
// budgets. It returns those that remain, with the reason where there is one.
func (c *Cluster) Drain(ctx context.Context, node string, disowns func(*corev1.Node) bool) (remaining []string, cordoned bool, err error) {
	err = c.Call(ctx, func(ctx context.Context) error {
		core := c.Typed.CoreV1()
		if found, err := core.Nodes().Get(ctx, node, metav1.GetOptions{}); err != nil {
			return err
		} else if disowns(found) {
			return ErrDisowned
		}
		if _, err := core.Nodes().Patch(ctx, node, types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{}); err != nil {
			return err
		}
		cordoned = true
		pods, err := core.Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
		if err != nil {
			return err
		}
		held := 0
		for i := range pods.Items {
			pod := &pods.Items[i]
			if staysOnNode(pod) {
				continue
			}
			name := pod.Namespace + "/" + pod.Name
			if pod.DeletionTimestamp == nil {
				// A budget's refusal asks for a pause, which the client would sit out.
				err := core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0).
					Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}).Do(ctx).Error()
				if cause := refusalOf(err); cause != "" {
					// These come first, since messages name only a few.
					remaining = slices.Insert(remaining, held, name+" ("+cause+")")
					held++
					continue
				} else if client.IgnoreNotFound(err) != nil {
					return err
				}
			}
			remaining = append(remaining, name)
		}
		return nil
	})
	return remaining, cordoned, err
}

// refusalOf says why the cluster keeps one pod, which must not keep the others. For any other outcome it is "".
func refusalOf(err error) string {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !answered || apierrors.IsNotFound(err):
		return ""
	case apierrors.IsTooManyRequests(err):
		return "held by a PodDisruptionBudget"
	}
	return "not evicted: " + usertext.Printable(refusal.Error(), 200)
}

func staysOnNode(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return static || owner != nil && owner.Kind == "DaemonSet" || pod.Namespace == ReclaimNamespace ||
		pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
