package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/usertext"
)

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
		if spec.Join == v1alpha1.JoinOpenShift && firstBoot == "" {
			// It counts as given, since no other kind could have been kept.
			_ = command.Flags().Set("first-boot", "Ignition") // Any text is valid.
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
			if err = cmp.Or(err, firstboot.CheckUserDataSize(data)); err != nil {
				return fmt.Errorf("cannot use %s: %w", userData, err)
			}
			spec.UserDataSecretRef = &v1alpha1.LocalReference{Name: args[0] + "-user-data"}
			objects = append(objects, s.secret(spec.UserDataSecretRef.Name, "userData", data))
		}
		if spec.Join == v1alpha1.JoinNone && !dryRun {
			if err := s.cautionOfWaitingHosts(command, args[0]); err != nil {
				return err
			}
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

// cautionOfWaitingHosts tells of approved hosts that name a profile and are not bound by it, as after their cluster's deletion.
func (s *scope) cautionOfWaitingHosts(command *cobra.Command, profile string) error {
	hosts, _ := fleet.List(command.Context(), s.api, s.namespace, labels.Everything()) // Making a profile needs no right to see hosts.
	hosts = slices.DeleteFunc(hosts, func(h *fleet.Host) bool {
		return h.Agent == nil || !h.Agent.Spec.Approved || host.ProfileOf(h.Agent) != profile || host.WantedCluster(h.Agent) != "" || h.Record.Binding.Bound()
	})
	if len(hosts) == 0 {
		return nil
	}
	return caution(command, `with join: None, this profile ERASES a disk of %s, such as %s. To prevent that, first run "rackwake unbind".`, usertext.Count(len(hosts), "approved host"), hosts[0].Title())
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
