package spoke

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	machines       = schema.GroupVersionResource{Group: "machine.openshift.io", Version: "v1beta1", Resource: "machines"}
	machineSets    = schema.GroupVersionResource{Group: "machine.openshift.io", Version: "v1beta1", Resource: "machinesets"}
	bareMetalHosts = schema.GroupVersionResource{Group: "metal3.io", Version: "v1alpha1", Resource: "baremetalhosts"}
)

// RemoveNode takes a node out of its cluster. Where a Machine owns the Node,
// the cluster's own controllers are asked to, or they would bring it back.
// A Node that joined after the host left is another's and stays, as does one that it disowns.
func (c *Cluster) RemoveNode(ctx context.Context, name string, left time.Time, disowns func(*corev1.Node) bool) error {
	return c.Call(ctx, func(ctx context.Context) error {
		nodes := c.Typed.CoreV1().Nodes()
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil || c.JoinedAfter(node, left) || disowns(node) {
			return client.IgnoreNotFound(err)
		}
		if key, ok := reference(node.Annotations["machine.openshift.io/machine"]); ok {
			machine, err := c.Dynamic.Resource(machines).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
			if err == nil {
				return c.removeMachine(ctx, machine)
			} else if !apierrors.IsNotFound(err) {
				return err
			}
		}
		return client.IgnoreNotFound(nodes.Delete(ctx, name, metav1.DeleteOptions{}))
	})
}

// JoinedAfter reports whether a Node was made after a time of the hub's. None was after the zero time.
func (c *Cluster) JoinedAfter(node *corev1.Node, hubTime time.Time) bool {
	return !hubTime.IsZero() && node.CreationTimestamp.After(c.OwnTime(hubTime))
}

func (c *Cluster) removeMachine(ctx context.Context, machine *unstructured.Unstructured) error {
	annotate := func(kind schema.GroupVersionResource, name, annotations string) error {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%s}}}`, annotations)
		_, err := c.Dynamic.Resource(kind).Namespace(machine.GetNamespace()).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
	if err := annotate(machines, machine.GetName(), `"machine.openshift.io/delete-machine":"true","machine.openshift.io/exclude-node-draining":"true"`); err != nil {
		return err
	}
	scalesDown := false
	if set := machine.GetLabels()["machine.openshift.io/cluster-api-machineset"]; set != "" {
		err := annotate(machineSets, set, `"metal3.io/autoscale-to-hosts":"true"`)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		scalesDown = err == nil
	}
	if key, ok := reference(machine.GetAnnotations()["metal3.io/BareMetalHost"]); ok {
		if err := c.Dynamic.Resource(bareMetalHosts).Namespace(key.Namespace).Delete(ctx, key.Name, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if scalesDown {
		return nil
	}
	return client.IgnoreNotFound(c.Dynamic.Resource(machines).Namespace(machine.GetNamespace()).Delete(ctx, machine.GetName(), metav1.DeleteOptions{}))
}

func reference(text string) (client.ObjectKey, bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 2 || parts[0] == "" || parts[1] == "" {
		return client.ObjectKey{}, false
	}
	return client.ObjectKey{Namespace: parts[0], Name: parts[1]}, true
}

// HasMachine reports whether OpenShift's Machine API expects a node, in which
// case the cluster approves its certificates itself.
func (c *Cluster) HasMachine(ctx context.Context, nodeName string) (found bool, err error) {
	err = c.Call(ctx, func(ctx context.Context) error {
		list, err := c.Dynamic.Resource(machines).Namespace("openshift-machine-api").List(ctx, metav1.ListOptions{})
		if err != nil {
			return client.IgnoreNotFound(err)
		}
		found = slices.ContainsFunc(list.Items, func(machine unstructured.Unstructured) bool {
			addresses, _, _ := unstructured.NestedSlice(machine.Object, "status", "addresses")
			return slices.ContainsFunc(addresses, func(entry any) bool {
				address, _ := entry.(map[string]any)
				return address["address"] == nodeName
			})
		})
		return nil
	})
	return found, err
}
