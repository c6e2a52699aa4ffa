package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/tripleo"
	"github.com/rackwake/rackwake/internal/usertext"
)

func openstackCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "openstack", Short: "Generate and compare the configuration of an OpenStack overcloud", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(renderCommand(), generateCommand(), versionsCommand(), versionDiffCommand())
	return command
}

type rendering struct {
	paths                                 []string
	namespace, generator, serviceIP, only string
}

func renderCommand() *cobra.Command {
	var r rendering
	command := &cobra.Command{
		Use: "render -f FILE...", Short: "Print the files that an overcloud's manifests give to Heat, with no hub and no Heat",
		Example: "  rackwake openstack render -f examples/openstack\n  rackwake openstack render -f *.yaml --show network_data.yaml", RunE: r.run,
	}
	flags := command.Flags()
	flags.StringArrayVarP(&r.paths, "filename", "f", nil, "manifest `file`, a directory of them, or - for standard input; more may follow")
	flags.StringVarP(&r.namespace, "namespace", "n", "", "`namespace` of the overcloud, if the files name several")
	flags.StringVar(&r.generator, "generator", "", "`name` of the OpenStackConfigGenerator, if the files have several")
	flags.StringVar(&r.serviceIP, "openstack-api-service-ip", "", "cluster `address` of Kubernetes' API, to which virtual machines get a route")
	flags.StringVar(&r.only, "show", "", "print only the file of this `name`")
	_ = command.MarkFlagRequired("filename") // The flag exists.
	return command
}

// run takes arguments as more files, since that is what a shell makes of "-f *.yaml".
func (r *rendering) run(command *cobra.Command, more []string) error {
	if _, err := netip.ParseAddr(r.serviceIP); err != nil && r.serviceIP != "" {
		return usageError{fmt.Errorf("--openstack-api-service-ip is %.80q, which is not an IP address", r.serviceIP)}
	}
	manifests, err := readOvercloudManifests(command, append(r.paths, more...), r.namespace)
	if err != nil {
		return err
	}
	in := tripleo.Inputs{APIServiceIP: r.serviceIP}
	if generator, err := manifests.Generator(r.generator); err != nil {
		return err
	} else if generator != nil {
		in.Spec = generator.Spec
	}
	in.Spec.Debug.SkipWaiting = true // Files describe no running machine.
	if len(manifests.NetConfigs) == 0 {
		return errors.New("the files have no OpenStackNetConfig; add one, or correct --namespace")
	}
	if in.Objects, err = overcloud.Settle(manifests.Objects); err != nil {
		return err
	}
	files, warnings, err := tripleo.RenderWithWarnings(in)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		command.PrintErrln("Warning:", usertext.Printable(warning, 1000))
	}
	return r.print(command.OutOrStdout(), files)
}

func (r *rendering) print(out io.Writer, files map[string]string) error {
	names := slices.Sorted(maps.Keys(files))
	if r.only != "" {
		if !slices.Contains(names, r.only) {
			return fmt.Errorf("no file is named %.80q; choose one of %s", r.only, strings.Join(names, ", "))
		}
		_, err := io.WriteString(out, files[r.only])
		return err
	}
	for _, name := range names {
		if _, err := fmt.Fprintf(out, "--- # %s\n%s\n", name, strings.TrimSuffix(files[name], "\n")); err != nil {
			return err
		}
	}
	return nil
}

// readOvercloudManifests takes what "kubectl apply -f" does: files, the manifests at the top of directories, and "-".
func readOvercloudManifests(command *cobra.Command, paths []string, namespace string) (*overcloud.Manifests, error) {
	var files []overcloud.File
	for _, path := range paths {
		names, err := manifestsAt(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			file, err := readManifestFile(command.InOrStdin(), name)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return overcloud.ReadManifests(files, namespace)
}

func manifestsAt(path string) (names []string, err error) {
	if info, _ := os.Stat(path); path == "-" || info == nil || !info.IsDir() { // Opening it gives the error.
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		// Editors and macOS leave hidden companions beside a file.
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
			names = append(names, filepath.Join(path, name))
		}
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the directory %s has no .yaml, .yml or .json file", path)
	}
	return names, err
}

// readManifestFile reads one byte past the limit, which is enough to have the file refused.
func readManifestFile(source io.Reader, path string) (overcloud.File, error) {
	name := "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return overcloud.File{}, err
		}
		defer file.Close()
		name, source = path, file
	}
	data, err := io.ReadAll(io.LimitReader(source, overcloud.MaxManifestBytes+1))
	return overcloud.File{Name: name, Data: data}, err
}
