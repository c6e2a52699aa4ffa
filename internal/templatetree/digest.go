package templatetree

import (
	"crypto/sha256"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the coarsest step of a file system's times. A file that is younger can change again and keep its time.
const clockTick = 2 * time.Second

// DigestCache gives a folder's digest, and reads the files only after one has changed. It is safe for concurrent use.
type DigestCache struct {
	mu            sync.Mutex
	stamp, digest string
}

// Digest is Read and then Tree.Digest.
func (c *DigestCache) Digest(dir string, now time.Time) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// If there is no stamp, Read says why.
	stamp, changed, stamped := stampOf(dir)
	if stamped && stamp == c.stamp {
		return c.digest, nil
	}
	tree, err := Read(dir)
	if err != nil {
		return "", err
	}
	if c.stamp, c.digest = "", tree.Digest(); stamped && now.Sub(changed) > clockTick {
		c.stamp = stamp
	}
	return c.digest, nil
}

// stampOf sums up a folder without reading its files, and says when the last one changed.
// It takes the inode's time too, since tar and "cp -p" set the other.
func stampOf(dir string) (stamp string, changed time.Time, ok bool) {
	sum := sha256.New()
	err := walk(os.DirFS(dir), ".", &Budget{}, func(name string) error {
		var stat unix.Stat_t
		if err := unix.Stat(dir+"/"+name, &stat); err != nil {
			return err
		}
		if at := time.Unix(stat.Ctim.Unix()); at.After(changed) {
			changed = at
		}
		_, err := fmt.Fprintf(sum, "%q %d %d %d %d\n", name, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
		return err
	})
	return string(sum.Sum(nil)), changed, err == nil
}
