package spoke

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Drain cordons a Node and asks its pods to leave, within their disruption
// budgets. It returns those that remain, with the reason where there is one.
func (c *Cluster) Drain(ctx context.Context, node string) (remaining []string, err error) {
	err = c.Call(ctx, func(ctx context.Context) error {
		core := c.Typed.CoreV1()
		if _, err := core.Nodes().Patch(ctx, node, types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{}); err != nil {
			return err
		}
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
				if apierrors.IsTooManyRequests(err) {
					// These come first, since messages name only a few.
					remaining = slices.Insert(remaining, held, name+" (held by a PodDisruptionBudget)")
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
	return remaining, err
}

func staysOnNode(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return static || owner != nil && owner.Kind == "DaemonSet" || pod.Namespace == ReclaimNamespace ||
		pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
