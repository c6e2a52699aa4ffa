package image

import (
	"path/filepath"

	"github.com/rackwake/rackwake/internal/image/oci"
)

// AgentContainer returns the reclaim pod's image as an archive.
func AgentContainer(agentPath, architecture, reference string) ([]byte, error) {
	target, err := targetFor(architecture)
	if err != nil {
		return nil, err
	}
	agent, err := readAgent(agentPath, target)
	if err != nil {
		return nil, err
	}
	return oci.OfProgram("rackwake-agent", agent, target.debian, reference)
}

// hubProgram is where a package's tree has the hub.
const hubProgram = "usr/bin/rackwake"

// HubContainer returns the hub's image, whose root is this folder.
func HubContainer(root, architecture, reference string) ([]byte, error) {
	target, err := targetFor(architecture)
	if err != nil {
		return nil, err
	}
	if _, err := readStatic(filepath.Join(root, hubProgram), target, "hub", "rackwake"); err != nil {
		return nil, err
	}
	return oci.OfTree(root, hubProgram, target.debian, reference)
}
