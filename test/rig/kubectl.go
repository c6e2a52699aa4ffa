package rig

import (
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/testenv"
)

// Kubectl runs kubectl with none of the user's own settings, and returns its output.
func Kubectl(t testing.TB, kubeconfig, input string, args ...string) string {
	t.Helper()
	command := testenv.Command(t, "kubectl", args...)
	command.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig}
	// An older kubectl takes whatever begins with a brace for JSON.
	command.Stdin = strings.NewReader("---\n" + input)
	return testenv.Output(t, command)
}
