package operations_test

import (
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

func TestChartAllowsJobsUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "helm")
	for value, want := range map[string]bool{"image=heat": true, "jobs=null": true, "jobs=false": false} {
		out := must.Get(rig.Helm(t.Context(), t.TempDir(), "template", rig.Checkout("deploy/chart"), "--set", "advertise=hub,openstack."+value))(t)
		if jobs, pods := strings.Contains(out, "- jobs\n"), strings.Contains(out, "- pods\n"); jobs != want || pods != want {
			t.Errorf("with %s, the roles have Jobs: %v, and pods: %v", value, jobs, pods)
		}
	}
}
