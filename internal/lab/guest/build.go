package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/tools"
)

// mirrorEnv names a Debian mirror to use instead of mmdebstrap's default.
const mirrorEnv = "RACKWAKE_GUEST_MIRROR"

var builders = []string{"mmdebstrap", "fakeroot", "sfdisk", "mke2fs", "mkfs.vfat", "mcopy", "syslinux", "zstd"}

// Build returns the cached image, or builds it and says so on progress. A first
// build fetches Debian's packages, so it must come before netns.Enter.
func Build(ctx context.Context, variant Variant, progress io.Writer) (Image, error) {
	p, err := newPlan(variant)
	if err != nil {
		return Image{}, err
	}
	lock, err := p.lock(ctx)
	if err != nil {
		return Image{}, err
	}
	defer lock.Close()
	if image, err := open(p.imageDir); err == nil {
		return image, nil
	}
	if err := p.build(ctx, progress); err != nil {
		return Image{}, fmt.Errorf("build the %s guest image: %w", variant, err)
	}
	p.removeUnused()
	return open(p.imageDir)
}

// build works in a scratch folder and renames what is finished, so an interrupted build caches nothing broken.
func (p plan) build(ctx context.Context, progress io.Writer) error {
	for _, name := range builders {
		if _, err := tools.Find(name); err != nil {
			return err
		}
	}
	fmt.Fprintf(progress, "Building the %s guest image in %s. This is done once, and takes a few minutes.\n", p.variant, p.dir)
	scratch := filepath.Join(p.dir, "scratch")
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, recipe); err != nil {
		return err
	}
	if _, err := os.Stat(p.treePath); err != nil {
		if err := p.bootstrap(ctx, scratch, progress); err != nil {
			return err
		}
	}
	markUsed(p.treePath)
	assemble := append([]string{"fakeroot", "sh", assembleScript, "recipe", string(p.variant), p.treePath}, p.programs...)
	if err := run(ctx, scratch, nil, assemble...); err != nil {
		return err
	}
	return p.publish(ctx, scratch)
}

func (p plan) bootstrap(ctx context.Context, scratch string, progress io.Writer) error {
	if netns.Inside() {
		return errors.New("no packages can be fetched inside the closed network; give guest.Prepare to netns")
	}
	command := []string{"sh", bootstrapScript, "root", string(p.variant)}
	if os.Geteuid() != 0 {
		if err := run(ctx, "/", nil, "mmdebstrap", "--unshare-helper", "unshare", "--mount", "true"); err == nil {
			command[2] = "unshare"
		} else {
			fmt.Fprintf(progress, "This user cannot run mmdebstrap in a user namespace: %v\nUsing sudo to run it.\n", err)
			command = append([]string{"sudo", "--"}, command...)
		}
	}
	if mirror := os.Getenv(mirrorEnv); mirror != "" {
		command = append(command, mirror)
	}
	tree, err := os.Create(filepath.Join(scratch, "tree.tar"))
	if err != nil {
		return err
	}
	if err := errors.Join(run(ctx, scratch, tree, command...), tree.Sync(), tree.Close()); err != nil {
		return err
	}
	return os.Rename(tree.Name(), p.treePath)
}

func (p plan) publish(ctx context.Context, scratch string) error {
	if err := run(ctx, scratch, nil, "zstd", "-q", "-3", rawFile, "-o", compressedFile); err != nil {
		return err
	}
	digest, err := fileDigest(filepath.Join(scratch, compressedFile))
	if err != nil {
		return err
	}
	finished := filepath.Join(scratch, "finished")
	err = errors.Join(os.Mkdir(finished, 0o700), os.WriteFile(filepath.Join(finished, digestFile), []byte(digest), 0o400))
	for _, name := range []string{rawFile, compressedFile} {
		path := filepath.Join(finished, name)
		err = errors.Join(err, os.Rename(filepath.Join(scratch, name), path), os.Chmod(path, 0o400))
	}
	if err := errors.Join(err, os.RemoveAll(p.imageDir)); err != nil {
		return err
	}
	return os.Rename(finished, p.imageDir)
}

// run quotes the end of a command's complaints when it fails.
func run(ctx context.Context, dir string, output io.Writer, command ...string) error {
	path, err := tools.Find(command[0])
	if err != nil {
		return err
	}
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, path, command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, &complaints
	cmd.Env = append(os.Environ(), "LC_ALL=C", "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")
	// mmdebstrap unmounts and cleans up only if it gets the chance.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, proc.Tail(complaints.String(), 20))
	}
	return nil
}
