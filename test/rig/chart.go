package rig

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/lab/tools"
)

// HubNamespace is where InstallChart installs.
const HubNamespace = "rackwake-system"

// Checkout returns the path of a file of the repository.
func Checkout(path string) string {
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(source), "..", "..", path)
}

// Helm runs helm, with its own files in dir.
func Helm(ctx context.Context, dir string, args ...string) (string, error) {
	program, err := tools.Find("helm")
	if err != nil {
		return "", err
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Env = []string{"HOME=" + dir}
	out, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("helm %s: %w: %s", args[0], err, out)
	}
	return string(out), err
}

// InstallChart installs or upgrades the chart, and returns a kubeconfig in dir
// for its ServiceAccount, which is what Options.Account takes. No pod runs.
func InstallChart(ctx context.Context, c *cluster.Cluster, dir string, helmArgs ...string) (string, error) {
	args := []string{
		"upgrade", "--install", "rackwake", Checkout("deploy/chart"), "--kubeconfig", c.KubeconfigPath(),
		"--namespace", HubNamespace, "--create-namespace", "--set", "advertise=127.0.0.1",
	}
	if _, err := Helm(ctx, dir, append(args, helmArgs...)...); err != nil {
		return "", err
	}
	return AccountKubeconfig(ctx, c, dir, HubNamespace, "rackwake")
}

// AccountKubeconfig writes a kubeconfig with a token of a ServiceAccount, and returns its path.
func AccountKubeconfig(ctx context.Context, c *cluster.Cluster, dir, namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	request, err := c.Client().CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name+".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: "https://" + c.Address(), CertificateAuthorityData: c.CA()}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: request.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: name}},
		CurrentContext: "lab",
	}, path)
}
