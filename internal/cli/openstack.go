package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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
	in := tripleo.Inputs{Objects: manifests.Objects, APIServiceIP: r.manifests.apiServiceIP}
	if generator != nil {
		in.Spec = generator.Spec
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
