// Package install writes an OS image to the one disk that an offer names, and
// erases the disks that an erasure names.
// Its errors are worded for the operator.
package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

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
	// EditFiles lets edit change the file system in a range of an open disk,
	// whose partition table need not exist yet.
	EditFiles(device disk.Device, p disk.Partition, edit func(*os.Root) error) error
	// CoreOSInstaller returns the path of that program, or nothing.
	CoreOSInstaller() string
}

// Job is an install that has passed its checks and has written nothing yet.
type Job struct {
	ctx   context.Context
	host  Host
	offer wire.Offer
	held
	arguments []argument
	// image and layout are nil when coreos-installer does the writing.
	image  osimage.Image
	layout *disk.Layout
	// boot is the partition that takes an Ignition config.
	boot disk.Partition
}

// Prepare finds and locks the disk, and checks that the image can go on it. It
// only reads. ctx must last until Write has returned.
func Prepare(ctx context.Context, host Host, fetcher osimage.Fetcher, offer wire.Offer) (*Job, error) {
	job := &Job{ctx: ctx, host: host, offer: offer}
	err := job.checkOffer()
	if err == nil {
		err = job.lockDisk()
	}
	if err == nil && offer.CoreOSInstaller {
		err = job.checkInstallerImage(fetcher.Client)
	} else if err == nil {
		err = job.checkImage(fetcher)
	}
	if err != nil {
		job.Close()
		return nil, err
	}
	job.addMultipathArguments()
	return job, nil
}

func (j *Job) checkOffer() (err error) {
	offer := j.offer
	ignition := offer.FirstBoot == wire.FirstBootIgnition
	switch {
	case !disk.ValidAttempt(offer.Attempt):
		return errors.New("the hub sent a malformed attempt ID; boot this host from a discovery image of the hub's version")
	case !ignition && (offer.FirstBoot != wire.FirstBootCloudInit || offer.CoreOSInstaller):
		return fmt.Errorf("this agent cannot prepare a first boot of the kind %q in this way; check the InstallProfile, or boot a newer discovery image", offer.FirstBoot)
	case offer.CoreOSInstaller && j.host.CoreOSInstaller() == "":
		return errors.New("this discovery system has no coreos-installer; name an InstallProfile, or boot a CoreOS base image")
	case ignition:
		j.arguments, err = parseArguments(offer.InstallerArgs, offer.CoreOSInstaller)
	}
	return err
}

// Disk returns the disk as it was found under the lock.
func (j *Job) Disk() wire.Disk { return j.target }

// Close ends the download and lets go of the disk.
func (j *Job) Close() {
	if j.image != nil {
		j.image.Close()
	}
	j.image = nil
	j.release()
}

func (j *Job) lockDisk() error {
	pin := j.offer.Disk
	if err := j.lock(j.ctx, j.host, pin); err != nil {
		return err
	}
	if r := j.target.Receipt; r != nil && r.Complete && !slices.Contains(j.offer.Released, r.Attempt) {
		return fmt.Errorf("disk %s holds the finished install %s; to overwrite it, annotate the Agent with rackwake.dev/release-attempt=%[2]s", pin.ID, r.Attempt)
	}
	if j.target.TableDigest != pin.TableDigest {
		return fmt.Errorf("the partition table of disk %s changed after the disk was chosen; look at its partitions in the inventory before you retry", pin.ID)
	}
	return nil
}

func (j *Job) checkImage(fetcher osimage.Fetcher) (err error) {
	if j.image, err = fetcher.Open(j.ctx, j.offer.Image); err != nil {
		return err
	}
	if j.offer.FirstBoot == wire.FirstBootCloudInit {
		j.layout, err = disk.Plan(j.image.Head(), j.device.Size(), j.device.SectorSize(), j.seedID())
	} else if j.layout, err = disk.PlanUnseeded(j.image.Head(), j.device.Size(), j.device.SectorSize()); err == nil {
		j.boot, err = bootPartition(j.layout.Partitions)
	}
	if err != nil {
		return err
	}
	return j.image.Covers(j.layout.DataEnd)
}

// seedID is a GUID of this attempt's own, in the byte order of a GPT.
func (j *Job) seedID() [16]byte {
	sum := sha256.Sum256([]byte(j.offer.Attempt))
	sum[7] = sum[7]&0x0f | 0x40
	sum[8] = sum[8]&0x3f | 0x80
	return [16]byte(sum[:16])
}
