package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/templatetree"
)

type rendering struct {
	manifests overcloudFiles
	only      string
}

func renderCommand() *cobra.Command {
	var r rendering
	command := &cobra.Command{
		Use: "render -f FILE...", Short: "Print the files that an overcloud's manifests give to Heat, with no hub and no Heat",
		Example: "  rackwake openstack render -f examples/openstack\n  rackwake openstack render -f *.yaml --show network_data.yaml", RunE: r.run,
	}
	r.manifests.addFlags(command)
	command.Flags().StringVar(&r.only, "show", "", "print only the file of this `name`")
	_ = command.MarkFlagRequired("filename") // The flag exists.
	return command
}

func (r *rendering) run(command *cobra.Command, _ []string) error {
	manifests, generator, err := r.manifests.read(command)
	if err != nil {
		return err
	}
	generator = cmp.Or(generator, &ospv1.OpenStackConfigGenerator{})
	// The other ConfigMaps go to Heat as they are.
	sources, err := r.manifests.sources(manifests, generator, func(name string) bool { return name == generator.Spec.Debug.TripleoDeployConfigOverride })
	if err != nil {
		return err
	}
	request, err := requestOf(command, sources)
	if err != nil {
		return err
	}
	return r.print(command.OutOrStdout(), request.Rendered)
}

func (r *rendering) print(out io.Writer, files templatetree.Tree) error {
	names := files.Names()
	if r.only != "" {
		if !slices.Contains(names, r.only) {
			return fmt.Errorf("no file is named %.80q; choose one of %s", r.only, strings.Join(names, ", "))
		}
		_, err := out.Write(files[r.only])
		return err
	}
	for _, name := range names {
		if _, err := fmt.Fprintf(out, "--- # %s\n%s\n", name, strings.TrimSuffix(string(files[name]), "\n")); err != nil {
			return err
		}
	}
	return nil
}
