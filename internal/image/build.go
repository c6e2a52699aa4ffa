// Package image builds the built-in discovery image from Debian's packages.
// The same packages and agent give the same bytes.
package image

import (
	"context"
	"fmt"
	"io"
)

// MaxSize is the most that a host should have to load to be discovered.
const MaxSize = 60 << 20

// Options say what to build, and from what.
type Options struct {
	// Output is the ISO to write. It is replaced only by a complete image.
	Output string
	// Agent is a static rackwake-agent for Arch. It becomes the image's init.
	Agent string
	// Arch is x86_64 or aarch64, in any spelling. Empty means x86_64.
	Arch string
	// DebsDir, if set, holds the .deb files, and nothing is fetched.
	DebsDir string
	// CacheDir keeps fetched packages between builds. Empty means the user's cache folder.
	CacheDir string
	// Mirror is the URL under which debian/ and debian-security/ lie. Empty means Debian's own.
	Mirror string
	// Log, if set, is told of each step.
	Log io.Writer
}

func (o Options) say(format string, args ...any) {
	if o.Log != nil {
		fmt.Fprintf(o.Log, format+"\n", args...)
	}
}

// Build writes a discovery image.
func Build(ctx context.Context, o Options) error {
	target, err := targetFor(o.Arch)
	if err != nil {
		return err
	}
	agent, err := readAgent(o.Agent, target)
	if err != nil {
		return err
	}
	// A bad output path should not cost a download first.
	output, err := newOutput(o.Output)
	if err != nil {
		return err
	}
	defer output.discard()

	debs, err := o.obtainDebs(ctx, target)
	if err != nil {
		return err
	}
	o.say("Unpacking %d packages", len(debs))
	tree, err := unpack(ctx, debs)
	if err != nil {
		return err
	}
	o.say("Packing the drivers and the agent")
	image, err := assemble(target, tree, agent)
	if err != nil {
		return err
	}
	if len(image) > MaxSize {
		return fmt.Errorf("the image would take %d bytes, over the limit of %d; the agent alone has %d, so check that it is rackwake-agent", len(image), MaxSize, len(agent))
	}
	if err := output.commit(ctx, image); err != nil {
		return fmt.Errorf("cannot write %s: %w", o.Output, err)
	}
	o.say("Wrote %s (%.1f MiB)", o.Output, float64(len(image))/(1<<20))
	return nil
}

func assemble(target target, tree *tree, agent []byte) ([]byte, error) {
	release, err := tree.kernelRelease()
	if err != nil {
		return nil, err
	}
	initrd, err := buildInitrd(target, tree, release, agent)
	if err != nil {
		return nil, err
	}
	medium, err := layOut(target, tree, release, initrd)
	if err != nil {
		return nil, err
	}
	return medium.master(), nil
}
