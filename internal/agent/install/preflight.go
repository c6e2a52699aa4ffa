// Package install writes an OS image to the one disk that an offer names.
// Its errors are worded for the operator.
package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/agent/disk"
	"github.com/rackwake/rackwake/internal/agent/osimage"
	"github.com/rackwake/rackwake/internal/wire"
)

// Host is the hardware that an install needs.
type Host interface {
	// Inventory describes the host as it is now. The caller may keep the result.
	Inventory(ctx context.Context) (wire.Inventory, error)
	// OpenDisk opens a disk of the inventory for writing, and keeps other writers out.
	OpenDisk(d wire.Disk) (disk.Device, error)
}

// Job is an install that has passed its checks and has written nothing yet.
type Job struct {
	attempt string
	target  wire.Disk
	device  disk.Device
	image   osimage.Image
	layout  *disk.Layout
}

// Prepare finds and locks the disk, and checks that the image can go on it. It
// only reads. ctx must last until Write has returned.
func Prepare(ctx context.Context, host Host, fetcher osimage.Fetcher, offer wire.Offer) (*Job, error) {
	if !disk.ValidAttempt(offer.Attempt) {
		return nil, errors.New("the hub sent a malformed attempt ID; boot this host from a discovery image of the hub's version")
	}
	if offer.FirstBoot != wire.FirstBootCloudInit {
		return nil, fmt.Errorf("this agent cannot prepare a first boot of the kind %q; use %s, or boot a newer discovery image", offer.FirstBoot, wire.FirstBootCloudInit)
	}
	job := &Job{attempt: offer.Attempt}
	err := job.lockDisk(ctx, host, offer)
	if err == nil {
		err = job.checkImage(ctx, fetcher, offer.Image)
	}
	if err != nil {
		job.Close()
		return nil, err
	}
	return job, nil
}

// Disk returns the disk as it was found under the lock.
func (j *Job) Disk() wire.Disk { return j.target }

// Close ends the download and lets go of the disk.
func (j *Job) Close() {
	if j.image != nil {
		j.image.Close()
	}
	if j.device != nil {
		_ = j.device.Close() // A successful Write has synced already.
	}
	j.image, j.device = nil, nil
}

func (j *Job) lockDisk(ctx context.Context, host Host, offer wire.Offer) error {
	pin := offer.Disk
	found, err := findDisk(ctx, host, pin)
	if err != nil {
		return err
	}
	if found.ReadOnly {
		return fmt.Errorf("disk %s is read-only; lift its write protection, or choose another disk", pin.ID)
	}
	device, err := host.OpenDisk(found)
	if err != nil {
		return fmt.Errorf("disk %s cannot be opened for writing: %w; stop whatever uses it, or choose another disk", pin.ID, err)
	}
	j.device = device
	// A name can pass to another disk at any time, but not while it is open.
	if j.target, err = findDisk(ctx, host, pin); err != nil {
		return err
	}
	if j.target.Path != found.Path || device.Size() != pin.SizeBytes {
		return fmt.Errorf("disk %s changed while it was being opened; check its cable and controller, then install again", pin.ID)
	}

	j.target.SectorSize = device.SectorSize()
	if err := disk.Inspect(device, &j.target); err != nil {
		return fmt.Errorf("disk %s failed: %w; replace it, or choose another disk", pin.ID, err)
	}
	if r := j.target.Receipt; r != nil && r.Complete && !slices.Contains(offer.Released, r.Attempt) {
		return fmt.Errorf("disk %s holds the finished install %s; to overwrite it, annotate the Agent with rackwake.dev/release-attempt=%[2]s", pin.ID, r.Attempt)
	}
	if j.target.TableDigest != pin.TableDigest {
		return fmt.Errorf("the partition table of disk %s changed after the disk was chosen; look at its partitions in the inventory, then install again", pin.ID)
	}
	return nil
}

func findDisk(ctx context.Context, host Host, pin wire.DiskPin) (wire.Disk, error) {
	inventory, err := host.Inventory(ctx)
	if err != nil {
		return wire.Disk{}, fmt.Errorf("the host's disks cannot be listed: %w; boot the host again", err)
	}
	var match wire.Disk
	var paths []string
	for _, d := range inventory.Disks {
		if pin.Identifies(&d) {
			match, paths = d, append(paths, d.Path)
		}
	}
	switch len(paths) {
	case 0:
		return wire.Disk{}, fmt.Errorf("disk %s (%d bytes) is no longer in this host; put it back, or choose another disk", pin.ID, pin.SizeBytes)
	case 1:
		return match, nil
	}
	return wire.Disk{}, fmt.Errorf("disk %s is ambiguous: %s have the same WWN, serial number and size; disconnect all but one, or choose another disk", pin.ID, strings.Join(paths, " and "))
}

func (j *Job) checkImage(ctx context.Context, fetcher osimage.Fetcher, image wire.OSImage) (err error) {
	if j.image, err = fetcher.Open(ctx, image); err != nil {
		return err
	}
	if j.layout, err = disk.Plan(j.image.Head(), j.device.Size(), j.device.SectorSize(), j.seedID()); err != nil {
		return err
	}
	return j.image.Covers(j.layout.DataEnd)
}

// seedID is a GUID of this attempt's own, in the byte order of a GPT.
func (j *Job) seedID() [16]byte {
	sum := sha256.Sum256([]byte(j.attempt))
	sum[7] = sum[7]&0x0f | 0x40
	sum[8] = sum[8]&0x3f | 0x80
	return [16]byte(sum[:16])
}
