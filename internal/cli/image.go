package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/image"
)

func imageCommand() *cobra.Command {
	var options image.Options
	build := &cobra.Command{Use: "build -o FILE.iso", Short: "Build the discovery image from Debian's packages", Args: cobra.NoArgs}
	flags := build.Flags()
	flags.StringVarP(&options.Output, "output", "o", "", "ISO `file` to write (default: discovery-ARCH.iso)")
	flags.StringVar(&options.Agent, "agent", "", "static rackwake-agent `file` (default: the one beside this program)")
	flags.StringVar(&options.Arch, "arch", arch.X86_64, "`architecture`: x86_64 or aarch64")
	flags.StringVar(&options.DebsDir, "debs", "", "`directory` of .deb files to use, so that nothing is fetched")
	flags.StringVar(&options.Mirror, "mirror", "", "`URL` under which debian/ and debian-security/ lie")
	flags.StringVar(&options.CacheDir, "cache-dir", "", "`directory` for fetched packages (default: in the user's cache)")
	build.RunE = func(command *cobra.Command, _ []string) error {
		architecture := arch.Canonical(options.Arch)
		if options.Log = command.ErrOrStderr(); options.Output == "" {
			options.Output = "discovery-" + architecture + ".iso"
		}
		if options.Agent == "" {
			for _, path := range installed("rackwake-agent*") {
				if name := filepath.Base(path); name == "rackwake-agent-"+architecture || name == "rackwake-agent" && architecture == arch.Native() {
					options.Agent = path
				}
			}
		}
		if options.Agent == "" {
			return fmt.Errorf(`there is no rackwake-agent for %s beside this program; build one with CGO_ENABLED=0 and "go build ./cmd/rackwake-agent", and name it with --agent`, architecture)
		}
		return image.Build(command.Context(), options)
	}
	group := &cobra.Command{Use: "image", Short: "Work with the built-in discovery image", Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	group.AddCommand(build)
	return group
}
