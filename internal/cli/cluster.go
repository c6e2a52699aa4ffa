package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/usertext"
)

func clusterCommand() *cobra.Command {
	var (
		s                     scope
		path, profile, domain string
		dryRun                bool
	)
	command := s.command("import NAME --from-kubeconfig FILE", "Make a running cluster one that hosts can join", "  rackwake cluster import edge --from-kubeconfig edge.kubeconfig --profile node", cobra.ExactArgs(1), func(command *cobra.Command, args []string) error {
		name := args[0]
		kubeconfig, err := selfContained(path)
		if err != nil {
			return fmt.Errorf("cannot use %s: %w", path, err)
		}
		deployment := &hivev1.ClusterDeployment{TypeMeta: metav1.TypeMeta{APIVersion: hivev1.GroupVersion.String(), Kind: "ClusterDeployment"}, ObjectMeta: s.meta(name)}
		deployment.Spec = hivev1.ClusterDeploymentSpec{
			ClusterName: name, BaseDomain: domain, Installed: true, Platform: hivev1.Platform{AgentBareMetal: &hivev1.AgentBareMetal{}},
			ClusterInstallRef: &hivev1.ClusterInstallReference{Group: hiveext.GroupVersion.Group, Version: hiveext.GroupVersion.Version, Kind: "AgentClusterInstall", Name: name},
		}
		if profile != "" {
			deployment.Annotations = map[string]string{v1alpha1.InstallProfileAnnotation: profile}
		}
		install := &hiveext.AgentClusterInstall{TypeMeta: metav1.TypeMeta{APIVersion: hiveext.GroupVersion.String(), Kind: "AgentClusterInstall"}, ObjectMeta: s.meta(name)}
		install.Spec.ClusterDeploymentRef.Name, install.Spec.ProvisionRequirements.ControlPlaneAgents = name, 3
		return s.write(command, dryRun, s.secret(deployment.KubeconfigSecretName(), "kubeconfig", kubeconfig), deployment, install)
	})
	flags := command.Flags()
	flags.StringVar(&path, "from-kubeconfig", "", "`file` with an administrator's access to the cluster")
	flags.StringVar(&profile, "profile", "", "`name` of the InstallProfile that its hosts get")
	flags.StringVar(&domain, "base-domain", "cluster.local", "`domain` under which an OpenShift cluster's API is")
	flags.BoolVar(&dryRun, "dry-run", false, "print the objects, and change nothing")
	_ = command.MarkFlagRequired("from-kubeconfig") // The flag exists.
	return group("cluster", "Work with the clusters that hosts join", command)
}

// selfContained returns a kubeconfig's current context alone, with the files that it names embedded.
func selfContained(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(usertext.Clean(text))
	if err != nil {
		return nil, errors.New("it is not a kubeconfig")
	}
	for _, cluster := range config.Clusters {
		cluster.LocationOfOrigin = path
	}
	for _, user := range config.AuthInfos {
		user.LocationOfOrigin = path
	}
	if config.CurrentContext != "" {
		if err := errors.Join(clientcmdapi.MinifyConfig(config), clientcmdapi.FlattenConfig(config)); err != nil {
			return nil, err
		}
	}
	if text, err = clientcmd.Write(*config); err == nil {
		_, err = spoke.ParseKubeconfig(text)
	}
	return text, err
}
