package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/usertext"
)

type clusterImport struct {
	scope
	path, fromContext, profile, domain string
	dryRun                             bool
}

func clusterCommand() *cobra.Command {
	var c clusterImport
	command := c.command("import NAME --from-kubeconfig FILE", "Make a running cluster one that hosts can join", "  rackwake cluster import edge --from-kubeconfig edge.kubeconfig --profile node", cobra.ExactArgs(1), c.run)
	flags := command.Flags()
	flags.StringVar(&c.path, "from-kubeconfig", "", "`file` with an administrator's access to the cluster")
	flags.StringVar(&c.fromContext, "from-context", "", "`name` of the cluster's context in that file (default: its current one)")
	flags.StringVar(&c.profile, "profile", "", "`name` of the InstallProfile that its hosts get (default: the one that it has)")
	flags.StringVar(&c.domain, "base-domain", "cluster.local", "`domain` under which an OpenShift cluster's API is, and KubeVirt's secondary DNS")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the objects, and change nothing")
	_ = command.MarkFlagRequired("from-kubeconfig") // The flag exists.
	return group("cluster", "Work with the clusters that hosts join", command)
}

func (c *clusterImport) run(command *cobra.Command, args []string) error {
	name := args[0]
	kubeconfig, err := selfContained(c.path, c.fromContext, name)
	var server *rest.Config
	if err == nil {
		server, err = spoke.ParseKubeconfig(kubeconfig)
	}
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", c.path, err)
	}
	// Renewing a kubeconfig must reach the Secret that the hub reads, and leave the cluster's names and profile alone.
	stored := &hivev1.ClusterDeployment{ObjectMeta: c.meta(name)}
	if err := c.readEarlier(command, name, stored); err != nil {
		return err
	}
	if !command.Flags().Changed("base-domain") {
		c.domain = cmp.Or(stored.Spec.BaseDomain, c.domain)
	}
	if !command.Flags().Changed("profile") {
		c.profile = stored.Annotations[v1alpha1.InstallProfileAnnotation]
	}
	install := &hiveext.AgentClusterInstall{
		TypeMeta: metav1.TypeMeta{APIVersion: hiveext.GroupVersion.String(), Kind: "AgentClusterInstall"}, ObjectMeta: c.meta(cmp.Or(stored.AgentClusterInstallName(), name)),
	}
	var earlier hiveext.AgentClusterInstall
	if err := c.readEarlier(command, install.Name, &earlier); err != nil {
		return err
	}
	if !c.dryRun {
		if stored.DeletionTimestamp != nil || earlier.DeletionTimestamp != nil {
			return fmt.Errorf("the cluster %s is being deleted, which an import does not undo; import it again once it has gone", name)
		}
		if err := c.cautionOfAnotherCluster(command, stored, server); err != nil {
			return err
		}
	}
	install.Spec.ClusterDeploymentRef.Name, install.Spec.ProvisionRequirements.ControlPlaneAgents = name, cmp.Or(earlier.Spec.ProvisionRequirements.ControlPlaneAgents, 3)
	deployment := &hivev1.ClusterDeployment{TypeMeta: metav1.TypeMeta{APIVersion: hivev1.GroupVersion.String(), Kind: "ClusterDeployment"}, ObjectMeta: c.meta(name)}
	deployment.Spec = hivev1.ClusterDeploymentSpec{
		ClusterName: cmp.Or(stored.Spec.ClusterName, name), BaseDomain: c.domain, Installed: true, Platform: hivev1.Platform{AgentBareMetal: &hivev1.AgentBareMetal{}},
		ClusterInstallRef: &hivev1.ClusterInstallReference{Group: hiveext.GroupVersion.Group, Version: hiveext.GroupVersion.Version, Kind: "AgentClusterInstall", Name: install.Name},
	}
	if c.profile != "" {
		deployment.Annotations = map[string]string{v1alpha1.InstallProfileAnnotation: c.profile}
	}
	if err := c.write(command, c.dryRun, c.secret(stored.KubeconfigSecretName(), "kubeconfig", kubeconfig), deployment, install); err != nil || c.dryRun {
		return err
	}
	say(command, "Hosts that are bound to %s will join the cluster at %s.", name, usertext.Printable(server.Host, 200))
	return nil
}

// cautionOfAnotherCluster goes by the CA, since a cluster may move to a new address.
func (c *clusterImport) cautionOfAnotherCluster(command *cobra.Command, stored *hivev1.ClusterDeployment, server *rest.Config) error {
	var secret corev1.Secret
	_ = c.readEarlier(command, stored.KubeconfigSecretName(), &secret) // Without it there is nothing to compare.
	old, _ := spoke.ParseKubeconfig(secret.Data["kubeconfig"])
	if old == nil || bytes.Equal(old.CAData, server.CAData) && (len(old.CAData) > 0 || old.Host == server.Host) {
		return nil
	}
	return caution(command, "%s was at %s, and this kubeconfig, for %s, may be another cluster's. The hub would then drain and REMOVE Nodes there for the hosts of %[1]s, and move its HyperConverged there.",
		stored.Name, old.Host, server.Host)
}

// readEarlier leaves the object alone if there is none. A dry run needs no hub.
func (c *clusterImport) readEarlier(command *cobra.Command, name string, object client.Object) error {
	if err := c.api.Get(command.Context(), client.ObjectKey{Namespace: c.namespace, Name: name}, object); !c.dryRun {
		return client.IgnoreNotFound(err)
	}
	return nil
}

// selfContained returns one context of a kubeconfig alone, with the files that it names embedded.
func selfContained(path, context, clusterName string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(usertext.Clean(text))
	if err != nil {
		return nil, errors.New("it is not a kubeconfig")
	}
	current, namesake := config.Contexts[config.CurrentContext], config.Contexts[clusterName]
	switch {
	case context != "" && config.Contexts[context] == nil:
		return nil, fmt.Errorf("it has no context %q, only %q", context, slices.Sorted(maps.Keys(config.Contexts)))
	case context != "":
		config.CurrentContext = context
	case current != nil && namesake != nil && current.Cluster != namesake.Cluster:
		return nil, fmt.Errorf("its current context is %q, and it also has one named %q; choose with --from-context", config.CurrentContext, clusterName)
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
	return clientcmd.Write(*config)
}
