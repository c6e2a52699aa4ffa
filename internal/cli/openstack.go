package cli

import "github.com/spf13/cobra"

func openstackCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "openstack", Short: "Generate and compare the configuration of an OpenStack overcloud", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	return command
}
