package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/wire"
)

// Where CoreOS looks on its boot partition.
const (
	ignitionDir = "ignition"
	networkDir  = "coreos-firstboot-network"
	bootEntries = "loader/entries/*.conf"
)

var keyfileName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*\.nmconnection$`)

// argument is one of coreos-installer's flags, with its value.
type argument struct{ flag, value string }

const (
	appendKarg  = "--append-karg"
	deleteKarg  = "--delete-karg"
	copyNetwork = "--copy-network"
	networkFrom = "--network-dir"
	imageURL    = "--image-url"
	imageFile   = "--image-file"
)

// installerFlags take a value and mean something only to coreos-installer.
var installerFlags = []string{networkFrom, "--save-partlabel", "--save-partindex", imageURL, imageFile}

// parseArguments pairs every value with its flag, so that none can be taken for the disk.
func parseArguments(words []string, forInstaller bool) ([]argument, error) {
	var arguments []argument
	for ; len(words) > 0; words = words[1:] {
		switch flag := words[0]; {
		case flag == copyNetwork || flag == "-n":
			arguments = append(arguments, argument{flag: copyNetwork})
		case slices.Contains(installerFlags, flag) && !forInstaller:
			return nil, fmt.Errorf("%s in spec.installerArgs needs coreos-installer, which an InstallProfile does not use; remove one of the two", flag)
		case flag != appendKarg && flag != deleteKarg && !slices.Contains(installerFlags, flag):
			return nil, fmt.Errorf("%q in spec.installerArgs is not a known flag or a flag's value; remove it", flag)
		case len(words) < 2 || words[1] == "" || strings.HasPrefix(words[1], "-") || strings.ContainsFunc(words[1], func(r rune) bool { return r <= ' ' }):
			return nil, fmt.Errorf("%s in spec.installerArgs needs a value with no spaces after it; add one", flag)
		default:
			arguments, words = append(arguments, argument{flag, words[1]}), words[1:]
		}
	}
	return arguments, nil
}

// addMultipathArguments has CoreOS start from all of its disk's paths, unless the user has seen to its root.
func (j *Job) addMultipathArguments() {
	chosen := func(value string) bool {
		return strings.HasPrefix(value, "rd.multipath") || strings.HasPrefix(value, "root=")
	}
	if j.offer.FirstBoot != wire.FirstBootIgnition || j.target.DriveType != wire.DriveMultipath || slices.ContainsFunc(j.values(appendKarg, deleteKarg), chosen) {
		return
	}
	for _, value := range []string{"rd.multipath=default", "root=/dev/disk/by-label/dm-mpath-root", "rw"} {
		j.arguments = append(j.arguments, argument{appendKarg, value})
	}
}

func (j *Job) values(flags ...string) []string {
	var values []string
	for _, a := range j.arguments {
		if slices.Contains(flags, a.flag) {
			values = append(values, a.value)
		}
	}
	return values
}

func bootPartition(partitions []disk.Partition) (disk.Partition, error) {
	at := slices.IndexFunc(partitions, func(p disk.Partition) bool { return p.Label == "boot" })
	if at < 0 {
		return disk.Partition{}, errors.New(`the image has no partition named "boot" to take an Ignition config; use a CoreOS metal image, or firstBoot: CloudInit`)
	}
	return partitions[at], nil
}

func checkIgnitionFiles(files []wire.File) error {
	for _, f := range files {
		if f.Name != wire.IgnitionFile && !keyfileName.MatchString(f.Name) {
			return fmt.Errorf("%q is neither the Ignition config nor a network profile", f.Name)
		}
	}
	if !slices.ContainsFunc(files, func(f wire.File) bool { return f.Name == wire.IgnitionFile }) {
		return errors.New("the hub sent no Ignition config")
	}
	return nil
}

// placeFiles lays the first-boot files out as on the boot partition. They hold secrets.
func placeFiles(root *os.Root, files []wire.File) error {
	for _, f := range files {
		dir := networkDir
		if f.Name == wire.IgnitionFile {
			dir = ignitionDir
		}
		if err := errors.Join(root.MkdirAll(dir, 0o700), root.WriteFile(path.Join(dir, f.Name), f.Content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// addIgnition runs after the image's digest has been checked, so the kernel
// mounts only what the profile named.
func (j *Job) addIgnition(files []wire.File) error {
	err := j.host.EditFiles(j.device, j.boot, func(root *os.Root) error {
		return errors.Join(placeFiles(root, files), editKernelArguments(root, j.values(appendKarg), j.values(deleteKarg)))
	})
	if err != nil {
		return fmt.Errorf("the image's boot partition did not take the first-boot data: %w; use a CoreOS metal image", err)
	}
	return nil
}

func editKernelArguments(root *os.Root, added, deleted []string) error {
	if len(added)+len(deleted) == 0 {
		return nil
	}
	entries, err := fs.Glob(root.FS(), bootEntries)
	if err != nil {
		return err
	}
	edited := false
	for _, entry := range entries {
		old, err := root.ReadFile(entry)
		if err != nil {
			return err
		}
		lines := strings.Split(string(old), "\n")
		for n, line := range lines {
			if words := strings.Fields(line); len(words) > 0 && words[0] == "options" {
				kept := slices.DeleteFunc(words[1:], func(word string) bool { return slices.Contains(deleted, word) })
				lines[n], edited = "options "+strings.Join(append(kept, added...), " "), true
			}
		}
		if err := root.WriteFile(entry, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
			return err
		}
	}
	if !edited {
		return errors.New("it has no boot entry for the kernel arguments of spec.installerArgs, or of a multipath disk")
	}
	return nil
}
