// Package cli holds the commands of the rackwake program.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/version"
)

// Exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
	exitTimeout = 3
)

// usageError is a mistake in the command line that only the command can see.
type usageError struct{ error }

// Main runs one command and returns its exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	understood := false
	root := &cobra.Command{
		Use: "rackwake", Short: "Take servers from power-on to a running platform", Version: version.Version,
		Example:       "  rackwake up --data-dir data --default-infraenv\n  rackwake hosts\n  rackwake why node-1",
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := command.ValidateRequiredFlags(); err != nil {
				return err
			}
			understood = true
			return nil
		},
	}
	root.AddCommand(upCommand(), serveCommand(), crdsCommand(), imageCommand(), simulateCommand(), siteCommand(), virtCommand(), versionCommand())
	root.AddCommand(append(changeCommands(), hostsCommand(), forgetCommand(), eraseCommand(), powerCommand(), replaceCommand())...)
	root.AddCommand(whyCommand(), waitCommand(), eventsCommand(), logsCommand(), isoCommand(), doctorCommand(), clusterCommand(), profileCommand())
	root.AddCommand(pauseCommands()...)
	root.AddCommand(backupCommand(), restoreCommand(), keysCommand(), openstackCommand())
	if isPlugin() {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl rackwake"}
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !understood || errors.As(err, &usageError{}):
		_, _ = fmt.Fprintf(stderr, "rackwake: %s\nSee \"%s --help\".\n", strings.TrimSpace(err.Error()), command.CommandPath())
		return exitUsage
	}
	_, _ = fmt.Fprintf(stderr, "rackwake: %v\n", err)
	if errors.Is(err, errTimedOut) {
		return exitTimeout
	}
	return exitFailure
}

func versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Example: "  rackwake version", Args: cobra.NoArgs, Run: func(command *cobra.Command, _ []string) {
		say(command, "rackwake version %s", version.Version)
	}}
}

func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	for _, command := range commands {
		parent.Example += command.Example + "\n"
	}
	parent.AddCommand(commands...)
	return parent
}
