package bases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/blob"
	"github.com/rackwake/rackwake/internal/discovery"
)

// The reasons of a BaseImage's condition Ready.
const (
	ReasonAvailable      = "Available"
	ReasonDownloading    = "Downloading"
	ReasonDownloadFailed = "DownloadFailed"
	ReasonInvalid        = "Invalid"
)

const progressInterval, longestPause = 5 * time.Second, 5 * time.Minute

// State is how far this replica is with a BaseImage.
type State struct{ Reason, Message string }

type namedFile struct {
	field string
	v1alpha1.Download
}

type download struct {
	files  []namedFile
	cancel context.CancelFunc
	state  State
	// settled is set once it has ended or failed, and stays so through later tries.
	settled bool
	// hopeful is set while its failures in a row are few enough to be a passing fault.
	hopeful atomic.Bool
}

func filesOf(image *v1alpha1.BaseImage) (files []namedFile) {
	add := func(field string, file *v1alpha1.Download) {
		if file != nil {
			files = append(files, namedFile{field, v1alpha1.Download{URL: file.URL, SHA256: strings.ToLower(file.SHA256)}})
		}
	}
	add("spec.iso", image.Spec.ISO)
	add("spec.kernel", image.Spec.Kernel)
	add("spec.initrd", image.Spec.Initrd)
	return files
}

// OnChange adds a listener for the State of BaseImages. It must not block.
func (c *Catalog) OnChange(changed func(name string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, changed)
}

// OnSettle adds a listener for downloads that have ended or failed. It must not block.
func (c *Catalog) OnSettle(settled func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, func(name string) {
		if d := c.downloads[name]; d != nil && d.state.Reason != ReasonDownloading {
			settled()
		}
	})
}

// Settled reports whether the download of every BaseImage has ended, or has failed at least once.
func (c *Catalog) Settled() bool {
	images := c.images.All()
	c.mu.Lock()
	defer c.mu.Unlock()
	return !slices.ContainsFunc(images, func(image *v1alpha1.BaseImage) bool {
		d := c.downloads[image.Name]
		return d == nil || !d.settled
	})
}

func (c *Catalog) follow(before, after *v1alpha1.BaseImage) {
	name := cmp.Or(after, before).Name
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.downloads[name]; old != nil {
		if after != nil && slices.Equal(old.files, filesOf(after)) {
			return
		}
		old.cancel()
		delete(c.downloads, name)
	}
	if after != nil {
		ctx, cancel := context.WithCancel(c.life)
		d := &download{files: filesOf(after), cancel: cancel, state: starting}
		c.downloads[name] = d
		go c.fetch(ctx, name, d)
	}
}

var starting = State{ReasonDownloading, "The download is starting."}

func (c *Catalog) fetch(ctx context.Context, name string, d *download) {
	report := func(state State) {
		c.mu.Lock()
		defer c.mu.Unlock()
		d.state, d.settled = state, d.settled || state.Reason != ReasonDownloading
		for _, changed := range c.listeners {
			changed(name)
		}
	}
	for _, file := range d.files {
		for pause := time.Second; ; pause = min(2*pause, longestPause) {
			reported := time.Now()
			err := c.Blobs.Download(ctx, file.URL, file.SHA256, func(done, total int64) {
				if time.Since(reported) >= progressInterval {
					reported, pause = time.Now(), time.Second
					report(State{ReasonDownloading, progress(file.field, done, total)})
				}
			})
			if err == nil {
				d.hopeful.Store(false)
				break
			}
			if errors.Is(err, blob.ErrWrongDigest) {
				pause = time.Hour // Each try costs the whole file.
			}
			// A BaseImage shows only the leader's download.
			if ctx.Err() == nil {
				c.log.Warn("this replica cannot download a BaseImage", "name", name, "field", file.field, "error", err)
			}
			d.hopeful.Store(pause < longestPause)
			report(State{ReasonDownloadFailed, fmt.Sprintf("%s: %v", file.field, err)})
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	}
	report(State{})
}

func (c *Catalog) isHopeful(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	d := c.downloads[name]
	return d != nil && d.hopeful.Load()
}

func progress(field string, done, total int64) string {
	if total <= 0 {
		return fmt.Sprintf("%s: %d MiB have arrived.", field, done>>20)
	}
	return fmt.Sprintf("%s: %d of %d MiB have arrived (%d%%).", field, done>>20, total>>20, 100*done/total)
}

// Open returns a BaseImage ready for use, or nil. The State says why.
func (c *Catalog) Open(image *v1alpha1.BaseImage) (*discovery.Base, State) {
	base := &discovery.Base{Name: image.Name, Agent: c.agents[architectureOf(image)]}
	var err error
	if base.Override, err = discovery.Override(image.Spec.IgnitionOverride); err != nil {
		return nil, State{ReasonInvalid, "spec.ignitionOverride: " + err.Error()}
	}
	files := filesOf(image)
	// The files decide, so that a restart does not take images away for a moment.
	if slices.ContainsFunc(files, func(f namedFile) bool { _, err := c.Blobs.Path(f.SHA256); return err != nil }) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if d := c.downloads[image.Name]; d != nil && slices.Equal(d.files, files) {
			return nil, cmp.Or(d.state, State{ReasonDownloadFailed, "its files were removed from the data directory; restart the hub"})
		}
		return nil, starting
	}
	switch {
	case image.Spec.ISO != nil:
		base.Source.ISO = files[0].SHA256
		if base.Layout, err = c.Layout(base.Source.ISO); err != nil {
			return nil, State{ReasonInvalid, fmt.Sprintf("spec.iso: %v; name a CoreOS live ISO", err)}
		}
	case len(files) == 2:
		base.Source = discovery.Source{Kernel: files[0].SHA256, Initrd: files[1].SHA256}
	default:
		return nil, State{ReasonInvalid, "it needs either spec.iso, or spec.kernel and spec.initrd"}
	}
	return base, State{ReasonAvailable, "The image is downloaded and verified."}
}
