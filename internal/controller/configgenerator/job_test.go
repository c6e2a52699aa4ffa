package configgenerator

import (
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAJobThatCannotRunSaysWhy(t *testing.T) {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.Unix(1000, 0)}}
	scheduled := func(status corev1.ConditionStatus) []corev1.Pod {
		return []corev1.Pod{{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: status, Message: "Insufficient cpu"}}}}}
	}
	pulling := corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Message: "no such image"}}}
	for _, c := range []struct {
		age  time.Duration
		pods []corev1.Pod
		want string
	}{
		{time.Second, nil, ""},
		{time.Minute, nil, "has no pod"},
		{time.Minute, scheduled(corev1.ConditionTrue), ""},
		{time.Second, scheduled(corev1.ConditionFalse), "Insufficient cpu"},
		{time.Second, []corev1.Pod{{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{pulling}}}}, "no such image"},
	} {
		if got := obstacleOf(job, c.pods, job.CreationTimestamp.Add(c.age)); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
