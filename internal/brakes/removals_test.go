package brakes

import (
	"strconv"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/must"
)

func TestOnlySoManyHostsHaveATurnAndEachLastsAMinute(t *testing.T) {
	removals, start := Removals{PerMinute: 2}, time.Now()
	for _, step := range []struct {
		host        string
		second      int
		secondsLeft int
	}{
		{host: "a"},
		{host: "a", second: 1},
		{host: "b", second: 20},
		{host: "c", second: 30, secondsLeft: 30},
		{host: "a", second: 31},
		{host: "c", second: 59, secondsLeft: 1},
		{host: "c", second: 60},
		{host: "a", second: 60, secondsLeft: 20},
		{host: "d", second: 61, secondsLeft: 19},
		{host: "d", second: 80},
	} {
		key := client.ObjectKey{Name: step.host}
		err := removals.Turn(key, start.Add(time.Duration(step.second)*time.Second))
		if _, left := kube.ClassOf(err); left != time.Duration(step.secondsLeft)*time.Second || (err == nil) != (left == 0) {
			t.Fatalf("%+v waits %s: %v", step, left, err)
		}
	}
}

func TestRemovalsHaveNoLimitByDefault(t *testing.T) {
	var removals Removals
	for i := range 100 {
		must.Succeed(t, removals.Turn(client.ObjectKey{Name: strconv.Itoa(i)}, time.Now()))
	}
}
