package configgenerator

import (
	"errors"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/gitrepo"
)

func TestABranchIsReadAgainOnlyWhenThatMayGiveAnotherResult(t *testing.T) {
	m := &mirroring{work: &work{hash: "wanted"}, refs: gitrepo.Refs{
		Branches: map[string]string{"other": "c1", "wanted": "c1"}, Tags: map[string]string{generate.DeployedTag: "t1"},
	}}
	bad, later := errors.New("too large"), time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		branch string
		known  foreignBranch
		stands bool
	}{
		"never read":                 {"other", foreignBranch{}, false},
		"someone else's":             {"other", foreignBranch{commit: "c1"}, true},
		"someone else's, and moved":  {"other", foreignBranch{commit: "c0"}, false},
		"bad":                        {"other", foreignBranch{"c1", bad, "t1", later}, true},
		"bad, and moved":             {"other", foreignBranch{"c0", bad, "t1", later}, false},
		"bad against another tag":    {"other", foreignBranch{"c1", bad, "t0", later}, false},
		"bad, and its pause is over": {"other", foreignBranch{"c1", bad, "t1", time.Time{}}, false},
		"bad, and now wanted":        {"wanted", foreignBranch{"c1", bad, "t1", later}, false},
	} {
		if got := m.stands(c.branch, c.known); got != c.stands {
			t.Errorf("%s: what was found stands: %v", name, got)
		}
	}
}
