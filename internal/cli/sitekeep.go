package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/site"
	"github.com/rackwake/rackwake/internal/usertext"
)

// keepStored puts into a site's objects what a second import must not change or drop, and warns of the rest.
func (s *siteImport) keepStored(command *cobra.Command, c client.Client, hosts []site.Host, objects []runtime.Object) error {
	agents, err := readAgents(command.Context(), c, s.site.Namespace)
	if err != nil {
		return err
	}
	var asked map[string][]string
	if binds := s.site.Cluster+s.site.Profile != ""; binds && agents == nil {
		command.PrintErrln("Warning: you may not list the Agents, so no earlier row is bound, and a new one is even if its machine was installed without a BareMetalHost.")
	} else if binds {
		asked = agents.identify(command.Context(), hosts, s.insecure)
	}
	networks := map[string]*v1beta1.NMStateConfig{}
	for i := range s.networks {
		networks[s.networks[i].Name] = &s.networks[i]
	}
	var configs []*v1beta1.NMStateConfig
	var passedOver, unknown, rewired, approved []string
	for _, object := range objects {
		switch wanted := object.(type) {
		case *v1beta1.NMStateConfig:
			if configs = append(configs, wanted); networks[wanted.Name] == nil {
				continue
			}
			// The user's own labels may be what a selector asks for.
			if wanted.Labels = labels.Merge(networks[wanted.Name].Labels, wanted.Labels); !sameNetwork(wanted, networks[wanted.Name]) {
				rewired = append(rewired, wanted.Name)
			}
		case *v1beta1.InfraEnv:
			if err := s.keepInfraEnv(command.Context(), c, wanted, configs); err != nil {
				return err
			}
		case *metal3.BareMetalHost:
			var stored metal3.BareMetalHost
			if err := c.Get(command.Context(), client.ObjectKeyFromObject(wanted), &stored); err == nil {
				keepMachine(wanted, &stored)
			} else if !apierrors.IsNotFound(err) {
				return err
			} else if agents.mayApprove(wanted) {
				approved = append(approved, wanted.Name)
			}
			if env := stored.Labels[v1beta1.InfraEnvLabel]; env != "" && env != s.site.Name && !command.Flags().Changed("name") {
				return fmt.Errorf("%s is in the InfraEnv %s, and would be reset into the InfraEnv %s; choose with --name", wanted.Name, env, s.site.Name)
			}
			marks, wasAsked := asked[wanted.Name]
			if wasAsked && len(marks) == 0 && !hasBinding(&stored) {
				for _, name := range []string{metal3.ClusterAnnotation, v1alpha1.InstallProfileAnnotation, metal3.HostnameAnnotation} {
					delete(wanted.Annotations, name)
				}
				unknown = append(unknown, wanted.Name)
			}
			if agents.keepDecisions(wanted, &stored, marks) && agents != nil {
				passedOver = append(passedOver, wanted.Name)
			}
		}
	}
	if len(passedOver) > 0 {
		command.PrintErrf("Warning: the binding of %s, such as %s, was decided before and is kept. To change it, use \"rackwake bind\".\n", usertext.Count(len(passedOver), "host"), passedOver[0])
	}
	if len(unknown) > 0 {
		command.PrintErrf("Warning: this does not bind or name %s, such as %s: the BMC did not say which machine that is, and it may be an installed one. Fill in its mac or serial, and run this again.\n", usertext.Count(len(unknown), "host"), unknown[0])
	}
	if len(rewired) > 0 {
		command.PrintErrf("Warning: this replaces the network of %s, such as %s. If you left a flag out, run it again with all of them.\n", usertext.Count(len(rewired), "host"), rewired[0])
	}
	if len(approved) > 0 {
		return caution(command, `%s, such as %s, may be a host that is bound and not approved. This approves it, which ERASES a disk; to prevent that, first run "rackwake unbind".`, usertext.Count(len(approved), "new row"), approved[0])
	}
	return nil
}

func sameNetwork(a, b *v1beta1.NMStateConfig) bool {
	first, _ := discovery.NetworkOf(a) // One that is wrong differs.
	second, _ := discovery.NetworkOf(b)
	return reflect.DeepEqual(first, second)
}

// keepInfraEnv keeps a selector of the user's, and gives its labels to the new networks.
func (s *siteImport) keepInfraEnv(ctx context.Context, c client.Reader, wanted *v1beta1.InfraEnv, configs []*v1beta1.NMStateConfig) error {
	var stored v1beta1.InfraEnv
	if err := c.Get(ctx, client.ObjectKeyFromObject(wanted), &stored); err != nil {
		return client.IgnoreNotFound(err)
	}
	if s.sshKey == "" {
		wanted.Spec.SSHAuthorizedKey = stored.Spec.SSHAuthorizedKey
	}
	if selector := stored.Spec.NMStateConfigLabelSelector; !equality.Semantic.DeepEqual(selector, metav1.LabelSelector{}) {
		wanted.Spec.NMStateConfigLabelSelector = selector
	}
	for _, config := range configs {
		if maps.Copy(config.Labels, wanted.Spec.NMStateConfigLabelSelector.MatchLabels); !envimage.Selects(wanted, config) {
			return fmt.Errorf("the InfraEnv %s would not select the network of %s; change its nmStateConfigLabelSelector, or give another --name", wanted.Name, config.Name)
		}
	}
	return nil
}

func keepMachine(wanted, stored *metal3.BareMetalHost) {
	// Another BMC is another machine, with other cards.
	if wanted.Spec.Online = stored.Spec.Online; wanted.Spec.BMC.Address == stored.Spec.BMC.Address {
		wanted.Spec.BootMACAddress = cmp.Or(wanted.Spec.BootMACAddress, stored.Spec.BootMACAddress)
	}
}
