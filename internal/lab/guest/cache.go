package guest

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rackwake/rackwake/internal/lab/tools"
)

//go:embed recipe
var recipe embed.FS

const (
	bootstrapScript = "recipe/bootstrap.sh"
	assembleScript  = "recipe/assemble.sh"
	// unusedLife leaves time for another checkout, with another recipe, to use its image again.
	unusedLife = 7 * 24 * time.Hour
)

// plan says where a variant's files belong. The slow part, the tree of Debian's
// packages, has a key of its own, so most changes to the recipe reuse it.
type plan struct {
	variant  Variant
	programs []string
	dir      string
	treePath string
	imageDir string
}

func newPlan(variant Variant) (plan, error) {
	p := plan{variant: variant}
	switch variant {
	case Plain, Live:
	case Node:
		for _, name := range []string{"kubelet", "kubeadm"} {
			path, err := tools.Find(name)
			if err != nil {
				return plan{}, err
			}
			p.programs = append(p.programs, path)
		}
	default:
		return plan{}, fmt.Errorf("unknown guest image %q; use %s, %s or %s", variant, Plain, Node, Live)
	}
	cache, cacheErr := tools.CacheDir()
	treeKey, treeErr := cacheKey(recipe, bootstrapScript, nil)
	imageKey, imageErr := cacheKey(recipe, "recipe", p.programs)
	p.dir = filepath.Join(cache, "guests", string(variant))
	p.treePath, p.imageDir = filepath.Join(p.dir, "tree-"+treeKey+".tar"), filepath.Join(p.dir, "image-"+imageKey)
	return p, errors.Join(cacheErr, treeErr, imageErr)
}

// cacheKey digests the names and contents of the files at root, and the contents of the programs.
func cacheKey(files fs.FS, root string, programs []string) (string, error) {
	key := sha256.New()
	err := fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		fmt.Fprintf(key, "%q %x\n", path, sha256.Sum256(content))
		return err
	})
	for _, path := range programs {
		digest, digestErr := fileDigest(path)
		fmt.Fprintln(key, digest)
		err = errors.Join(err, digestErr)
	}
	return hex.EncodeToString(key.Sum(nil)[:8]), err
}

func fileDigest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// lock waits until no other process builds this variant. Closing the result lets the next one in.
func (p plan) lock(ctx context.Context) (io.Closer, error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(p.dir)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return dir, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = ctx.Err()
		}
		if err != nil {
			dir.Close()
			return nil, fmt.Errorf("wait for another build in %s: %w", p.dir, err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// markUsed may fail, as in a read-only cache, where nothing is removed either.
func markUsed(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

func (p plan) removeUnused() {
	entries, _ := os.ReadDir(p.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedLife {
			os.RemoveAll(filepath.Join(p.dir, entry.Name()))
		}
	}
}
