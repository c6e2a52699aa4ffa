package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/usertext"
)

// write prints objects, or applies them all after a dry run of all.
func (s *scope) write(command *cobra.Command, dryRun bool, objects ...runtime.Object) error {
	if dryRun {
		return printObjects(command.OutOrStdout(), objects...)
	}
	if err := applyAll(command.Context(), s.api, s.namespace, "rackwake-cli", objects); err != nil {
		return err
	}
	for _, object := range objects {
		say(command, "Applied the %s %s.", object.GetObjectKind().GroupVersionKind().Kind, object.(client.Object).GetName())
	}
	return nil
}

func (s *scope) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scope) secret(name, key string, data []byte) *corev1.Secret {
	return &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: s.meta(name), Data: map[string][]byte{key: data}}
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

var sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func profileCommand() *cobra.Command {
	var (
		s                         scope
		spec                      v1alpha1.InstallProfileSpec
		firstBoot, join, userData string
		dryRun                    bool
	)
	example := "  rackwake profile create debian --image http://files.example.com/debian.qcow2 --sha256 DIGEST\n  rackwake profile create node --image URL --sha256 DIGEST --join Kubeadm --user-data node.yaml"
	command := s.command("create NAME --image URL --sha256 DIGEST", "Say what goes on a host's disk", example, cobra.ExactArgs(1), func(command *cobra.Command, args []string) error {
		if spec.Image.SHA256 = strings.TrimPrefix(strings.ToLower(spec.Image.SHA256), "sha256:"); !sha256Pattern.MatchString(spec.Image.SHA256) {
			return usageError{errors.New("--sha256 takes the 64 digits that sha256sum prints for the image")}
		}
		spec.Join = spelt(join, v1alpha1.JoinNone, v1alpha1.JoinKubeadm, v1alpha1.JoinOpenShift)
		if spec.Join == v1alpha1.JoinOpenShift {
			firstBoot = cmp.Or(firstBoot, "Ignition")
		}
		if spec.FirstBoot = spelt(cmp.Or(firstBoot, "CloudInit"), v1alpha1.FirstBootCloudInit, v1alpha1.FirstBootIgnition); spec.Join == "" || spec.FirstBoot == "" {
			return usageError{errors.New("--join takes None, Kubeadm or OpenShift, and --first-boot CloudInit or Ignition")}
		}
		var objects []runtime.Object
		if userData != "" {
			data, err := os.ReadFile(userData)
			if err == nil && spec.FirstBoot == v1alpha1.FirstBootCloudInit {
				data, err = firstboot.CleanUserData(data)
			} else if err == nil {
				_, err = ignition.Parse(string(data))
			}
			if err != nil {
				return fmt.Errorf("cannot use %s: %w", userData, err)
			}
			spec.UserDataSecretRef = &v1alpha1.LocalReference{Name: args[0] + "-user-data"}
			objects = append(objects, s.secret(spec.UserDataSecretRef.Name, "userData", data))
		}
		return s.write(command, dryRun, append(objects, &v1alpha1.InstallProfile{TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "InstallProfile"}, ObjectMeta: s.meta(args[0]), Spec: spec})...)
	})
	flags := command.Flags()
	flags.StringVar(&spec.Image.URL, "image", "", "`URL` of a whole-disk image, as hosts reach it")
	flags.StringVar(&spec.Image.SHA256, "sha256", "", "the image's `digest`")
	flags.StringVar(&join, "join", "None", "`way` to join: None, Kubeadm or OpenShift")
	flags.StringVar(&firstBoot, "first-boot", "", "`kind` of first boot: CloudInit or Ignition (default: the one that suits --join)")
	flags.StringVar(&userData, "user-data", "", "`file` with your cloud-config, script or Ignition config")
	flags.BoolVar(&dryRun, "dry-run", false, "print the objects, and change nothing")
	_ = errors.Join(command.MarkFlagRequired("image"), command.MarkFlagRequired("sha256")) // The flags exist.
	return group("profile", "Work with InstallProfiles", command)
}

// spelt returns the value that the text means, or "".
func spelt[T ~string](text string, values ...T) T {
	for _, value := range values {
		if strings.EqualFold(strings.ReplaceAll(text, "-", ""), string(value)) {
			return value
		}
	}
	return ""
}
