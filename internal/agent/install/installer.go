package install

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/wire"
)

const longestLockDelay = 4 * time.Second

// runInstaller has coreos-installer write the disk, and adds the receipt.
func (j *Job) runInstaller(files []wire.File, progress func(int)) error {
	dir, err := os.MkdirTemp("", "first-boot-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command, err := j.installerCommand(dir, files)
	if err != nil {
		return fmt.Errorf("the first-boot data cannot be stored: %w; free some memory on the host", err)
	}
	// Partitions that are to be saved must still be in the table.
	keepsPartitions := len(j.values("--save-partlabel", "--save-partindex")) > 0
	if !keepsPartitions {
		if err := j.clear(); err != nil {
			return j.diskFailure(err)
		}
	}
	// It insists on having the disk to itself.
	j.release()
	output := &installerOutput{progress: progress}
	command.Stdout, command.Stderr = output, output
	runErr := command.Run()
	if runErr != nil {
		runErr = fmt.Errorf("coreos-installer failed (%w): %s", runErr, output.lastWords())
	}
	if err := j.lockAgain(); err != nil && runErr != nil {
		return errors.Join(runErr, err)
	} else if err != nil {
		return fmt.Errorf("the disk is written and may boot, but the install cannot be given its receipt: %w", err)
	}
	if runErr == nil {
		runErr = j.addReceipt()
	}
	if runErr != nil && !keepsPartitions && j.markInProgress() == nil {
		_ = j.clearTail() // The disk is unbootable already.
	}
	if runErr == nil {
		progress(100)
	}
	return runErr
}

// lockAgain outlasts the helpers that udev starts for the new partitions, which may hold the disk for a moment.
func (j *Job) lockAgain() error {
	for delay := 100 * time.Millisecond; ; delay *= 2 {
		err := j.lock(j.ctx, j.host, j.offer.Disk)
		if err == nil || delay > longestLockDelay || backoff.Sleep(j.ctx, delay) != nil {
			return err
		}
		j.release()
	}
}

func (j *Job) installerCommand(dir string, files []wire.File) (*exec.Cmd, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := placeFiles(root, files); err != nil {
		return nil, err
	}
	words := []string{"install", "--ignition-file=" + filepath.Join(dir, ignitionDir, wire.IgnitionFile)}
	hasProfiles := len(files) > 1
	if hasProfiles || len(j.values(copyNetwork, networkFrom)) > 0 {
		words = append(words, copyNetwork)
	}
	if hasProfiles && len(j.values(networkFrom)) == 0 {
		words = append(words, networkFrom+"="+filepath.Join(dir, networkDir))
	}
	for _, a := range j.arguments {
		if a.flag != copyNetwork {
			words = append(words, a.flag+"="+a.value)
		}
	}
	return exec.CommandContext(j.ctx, j.host.CoreOSInstaller(), append(words, j.target.Path)...), nil
}

func (j *Job) addReceipt() error {
	block := make([]byte, disk.ReceiptSize)
	if _, err := j.device.ReadAt(block, disk.ReceiptOffset); err != nil {
		return j.diskFailure(err)
	}
	if !j.target.Bootable {
		return errors.New("coreos-installer ended well and left the disk without a partition table; see the agent's log")
	}
	if err := disk.CheckReceiptRoom(block); err != nil {
		return err
	}
	if err := j.markComplete(); err != nil {
		return j.diskFailure(err)
	}
	return nil
}

var progressLine = regexp.MustCompile(`^Read disk .*\((\d{1,3})%\)`)

// installerOutput follows the progress lines, and keeps the last of the others.
type installerOutput struct {
	progress func(int)
	partial  []byte
	lines    []string
}

func (o *installerOutput) Write(p []byte) (int, error) {
	const keptLines, maxLine = 4, 400
	o.partial = append(o.partial, bytes.ReplaceAll(p, []byte("\r"), []byte("\n"))...)
	for {
		raw, rest, whole := bytes.Cut(o.partial, []byte("\n"))
		if !whole && len(raw) < maxLine {
			return len(p), nil
		}
		o.partial = rest
		line := strings.TrimSpace(string(raw[:min(len(raw), maxLine)]))
		if match := progressLine.FindStringSubmatch(line); match != nil {
			percent, _ := strconv.Atoi(match[1]) // The pattern allows only digits.
			o.progress(min(percent, 99))
		} else if line != "" {
			o.lines = append(o.lines[max(0, len(o.lines)-keptLines+1):], line)
		}
	}
}

func (o *installerOutput) lastWords() string {
	return strings.TrimSpace(strings.Join(o.lines, " / ") + " " + string(o.partial))
}
