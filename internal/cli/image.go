package cli

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/image"
)

func imageCommand() *cobra.Command {
	var options image.Options
	build := &cobra.Command{Use: "build -o FILE.iso", Short: "Build the discovery image from Debian's packages", Example: "  rackwake image build -o discovery-x86_64.iso", Args: cobra.NoArgs}
	flags := build.Flags()
	flags.StringVarP(&options.Output, "output", "o", "", "ISO `file` to write (default: discovery-ARCH.iso)")
	flags.StringVar(&options.Agent, "agent", "", "static rackwake-agent `file` (default: the one beside this program)")
	flags.StringVar(&options.Arch, "arch", arch.X86_64, "`architecture`: x86_64 or aarch64")
	flags.StringVar(&options.DebsDir, "debs", "", "`directory` of .deb files to use, so that nothing is fetched")
	flags.StringVar(&options.Mirror, "mirror", "", "`URL` under which debian/ and debian-security/ lie")
	flags.StringVar(&options.CacheDir, "cache-dir", "", "`directory` for fetched packages (default: in the user's cache)")
	build.RunE = func(command *cobra.Command, _ []string) error {
		if options.Log = command.ErrOrStderr(); options.Output == "" {
			options.Output = "discovery-" + arch.Canonical(options.Arch) + ".iso"
		}
		if err := findAgent(&options.Agent, options.Arch); err != nil {
			return err
		}
		return image.Build(command.Context(), options)
	}
	return group("image", "Build the images that hosts run", build, containerCommand())
}

func containerCommand() *cobra.Command {
	var output, agent, hubRoot, architecture, tag string
	command := &cobra.Command{Use: "container -o FILE.tar", Short: "Build the reclaim pod's image, or the hub's, as an OCI archive", Example: "  rackwake image container --tag registry.example.com/rackwake-agent:1", Args: cobra.NoArgs}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "rackwake-agent.tar", "archive `file` to write")
	flags.StringVar(&agent, "agent", "", "static rackwake-agent `file` (default: the one beside this program)")
	flags.StringVar(&hubRoot, "hub-root", "", "`directory` that holds usr/bin/rackwake, to pack as the hub's image instead")
	command.MarkFlagsMutuallyExclusive("agent", "hub-root")
	flags.StringVar(&architecture, "arch", arch.X86_64, "`architecture`: x86_64 or aarch64")
	flags.StringVar(&tag, "tag", "localhost/rackwake-agent:latest", "the image's full `name`")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		var archive []byte
		if hubRoot != "" {
			archive, err = image.HubContainer(hubRoot, architecture, tag)
		} else if err = findAgent(&agent, architecture); err == nil {
			archive, err = image.AgentContainer(agent, architecture, tag)
		}
		if err == nil {
			err = os.WriteFile(output, archive, 0o644)
		}
		if err == nil {
			say(command, "Wrote %s, which holds %s", output, tag)
		}
		return err
	}
	return command
}

func findAgent(path *string, architecture string) error {
	if architecture = arch.Canonical(architecture); *path != "" {
		return nil
	}
	for _, found := range installed("rackwake-agent*", slog.Default()) {
		if name := filepath.Base(found); name == "rackwake-agent-"+architecture || name == "rackwake-agent" && architecture == arch.Native() {
			*path = found
		}
	}
	if *path == "" {
		return fmt.Errorf(`there is no rackwake-agent for %s beside this program; build one with CGO_ENABLED=0 and "go build ./cmd/rackwake-agent", and name it with --agent`, architecture)
	}
	return nil
}
