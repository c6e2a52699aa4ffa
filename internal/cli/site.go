package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/aliases"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/site"
	"github.com/rackwake/rackwake/internal/usertext"
)

// sheet holds the flags that say how to read a spreadsheet.
type sheet struct {
	site.Defaults
	passwordFile string
	insecure     bool
}

func (s *sheet) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.Scheme, "bmc-scheme", "redfish-virtualmedia", "`scheme` for BMCs that are given as a bare name or address")
	flags.StringVar(&s.Username, "username", "", "BMC user `name` for rows that have none")
	flags.StringVar(&s.passwordFile, "password-file", "", "`file` with the BMC password for rows that have none (also RACKWAKE_BMC_PASSWORD)")
	flags.BoolVar(&s.insecure, "insecure-bmc", false, "accept any certificate from the BMCs")
}

func (s *sheet) read(command *cobra.Command, path string) ([]site.Host, error) {
	if s.Password = os.Getenv("RACKWAKE_BMC_PASSWORD"); s.passwordFile != "" {
		text, err := os.ReadFile(s.passwordFile)
		if err != nil {
			return nil, fmt.Errorf("--password-file: %w", err)
		}
		s.Password = strings.TrimRight(string(usertext.Clean(text)), "\n")
	}
	data, err := readInput(command, path, site.MaxBytes)
	if err != nil {
		return nil, err
	}
	hosts, err := site.Read(data, s.Defaults)
	if err != nil && hosts == nil {
		err = fmt.Errorf("cannot use %s: %w", path, err)
	}
	return hosts, err
}

type siteImport struct {
	sheet
	connection
	site                       site.Site
	template, sshKey, previous string
	apply, discover            bool
	// networks are the stored ones.
	networks []v1beta1.NMStateConfig
}

func siteCommand() *cobra.Command {
	var s siteImport
	command := &cobra.Command{
		Use: "import FILE.csv", Short: "Print or apply the manifests for a spreadsheet of BMCs", Args: cobra.ExactArgs(1), RunE: s.run,
		Long: "Print or apply the manifests for a spreadsheet with one row a host.\n\nColumns: name and bmc, and optionally username, password, mac, mac2, ip, role and serial.\n" +
			"Applying them powers the machines on, or resets them, into discovery.",
		Example: "  rackwake site import rack-1.csv --insecure-bmc --discover-macs --bond 802.3ad --vlan 120 \\\n    --range 10.1.0.11-10.1.0.99/24 --gateway 10.1.0.1 --dns 10.1.0.2 --apply",
	}
	s.sheet.addFlags(command)
	flags, network := command.Flags(), &s.site.Network
	s.connection.addFlags(flags)
	flags.StringVarP(&s.site.Namespace, "namespace", "n", "", "`namespace` of the objects (default: default, or with --apply the kubeconfig's)")
	flags.StringVar(&s.site.Name, "name", "site", "`name` of the InfraEnv")
	flags.StringVar(&s.template, "network", "", "YAML `file` with the keys range, gateway, dns, bond, vlan and mtu; the flags win over it")
	flags.StringVar(&network.Range, "range", "", "`addresses` to hand out, as FIRST-LAST/PREFIX or a subnet (default: DHCP)")
	flags.StringVar(&network.Gateway, "gateway", "", "`address` of the default route")
	flags.StringSliceVar(&network.DNS, "dns", nil, "`addresses` of the DNS servers")
	flags.StringVar(&network.Bond, "bond", "", "bond two cards in this `mode`, such as 802.3ad or active-backup")
	flags.IntVar(&network.VLAN, "vlan", 0, "tagged VLAN's `id`")
	flags.IntVar(&network.MTU, "mtu", 0, "MTU in `bytes`")
	flags.StringVar(&s.sshKey, "ssh-key", "", "`file` of public SSH keys")
	flags.StringVar(&s.site.Profile, "profile", "", "`name` of an InstallProfile; each host then has a disk overwritten with no further question")
	flags.StringVar(&s.site.Cluster, "cluster", "", "`name` of a ClusterDeployment; each host then has a disk overwritten and joins it")
	flags.StringVar(&s.previous, "previous", "", "`file` that an earlier run printed, whose addresses are kept")
	flags.BoolVar(&s.discover, "discover-macs", false, "ask the BMCs for the MACs that rows lack")
	flags.BoolVar(&s.apply, "apply", false, "apply the manifests instead of printing them")
	return group("site", "Bring up a rack from a spreadsheet", command, siteCheckCommand())
}

func (s *siteImport) readSettings() error {
	if s.site.InsecureBMCs = s.insecure; len(validation.IsDNS1123Label(s.site.Name))+len(validation.IsDNS1123Label(cmp.Or(s.site.Namespace, "default"))) > 0 {
		return errors.New("--name and --namespace take at most 63 lower-case letters, digits and dashes")
	}
	if s.template != "" {
		var file site.Template
		text, err := os.ReadFile(s.template)
		if text = usertext.Clean(text); err == nil {
			err = aliases.Check(text)
		}
		if err == nil {
			err = yaml.UnmarshalStrict(text, &file)
		}
		if err != nil {
			return fmt.Errorf("cannot use the network template %s: %w", s.template, err)
		}
		t := &s.site.Network
		t.Range, t.Gateway, t.Bond, t.VLAN, t.MTU = cmp.Or(t.Range, file.Range), cmp.Or(t.Gateway, file.Gateway), cmp.Or(t.Bond, file.Bond), cmp.Or(t.VLAN, file.VLAN), cmp.Or(t.MTU, file.MTU)
		if len(t.DNS) == 0 {
			t.DNS = file.DNS
		}
	}
	if s.sshKey == "" {
		return nil
	}
	text, err := os.ReadFile(s.sshKey)
	if err != nil {
		return fmt.Errorf("--ssh-key: %w", err)
	}
	keys, err := usertext.SSHKeys(string(text))
	if s.site.SSHKey = strings.Join(keys, "\n"); err != nil {
		return fmt.Errorf("--ssh-key %s: %w", filepath.Base(s.sshKey), err)
	}
	return nil
}

func (s *siteImport) run(command *cobra.Command, args []string) (err error) {
	ctx := command.Context()
	if err := s.readSettings(); err != nil {
		return err
	}
	hosts, err := s.read(command, args[0])
	mistakes, _ := errors.AsType[site.Mistakes](err)
	if hosts == nil {
		return err
	}
	var c client.Client
	namespace := metav1.NamespaceDefault
	if s.apply {
		if c, namespace, err = s.client(); err != nil {
			return err
		}
	}
	s.site.Namespace = cmp.Or(s.site.Namespace, namespace)
	given, cards, err := s.readEarlier(ctx, c)
	if err != nil {
		return err
	}
	// Every step's mistakes are told together. The BMCs are asked only about a sheet that has none.
	gather := func(err error) error {
		if more, are := errors.AsType[site.Mistakes](err); are {
			mistakes = append(mistakes, more...)
			return nil
		}
		return err
	}
	if err := gather(s.site.Network.Assign(hosts, given)); err != nil {
		return err
	}
	if len(mistakes) == 0 && s.discover {
		mistakes = discoverMACs(command, hosts, s.site, cards, s.insecure)
	}
	if len(mistakes) > 0 {
		return mistakes
	}
	objects, err := s.site.Objects(hosts)
	if err != nil {
		return err
	}
	takenOver := slices.DeleteFunc(slices.Clone(s.networks), func(config v1beta1.NMStateConfig) bool { return config.Annotations[movedAnnotation] == "" })
	objects = slices.DeleteFunc(objects, func(object runtime.Object) bool {
		config, is := object.(*v1beta1.NMStateConfig)
		return is && slices.ContainsFunc(takenOver, func(moved v1beta1.NMStateConfig) bool {
			return moved.Name == config.Name || slices.Contains(envimage.MACsOf(&moved), config.Spec.Interfaces[0].MACAddress)
		})
	})
	if i := slices.IndexFunc(hosts, func(h site.Host) bool { return h.Displaced }); i >= 0 && !s.apply && s.previous == "" {
		_, _ = fmt.Fprintf(command.ErrOrStderr(), "Warning: the address of %s depends on the rows above it. If any of those is new, give --previous, or fill in the column ip.\n", hosts[i].Name)
	}
	if !s.apply {
		return printObjects(command.OutOrStdout(), objects...)
	}
	if err := s.keepStored(command, c, hosts, objects); err != nil {
		return err
	}
	if err := applyAll(command, c, s.site.Namespace, "rackwake-site", objects); err != nil {
		return err
	}
	say(command, "Applied %s. Follow the progress with: rackwake hosts -n %s -w", usertext.Count(len(hosts), "host"), s.site.Namespace)
	return nil
}
