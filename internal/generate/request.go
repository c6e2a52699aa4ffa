// Package generate is the pipeline from rendered files to a branch of playbooks, and the reader of such branches.
// It needs no cluster.
package generate

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path"
	"path/filepath"

	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/templatetree"
)

// format is raised whenever the same inputs give other files than before.
const format = 1

// Inputs are all that shapes the generated files.
type Inputs struct {
	// Release is 16.2, 17.0 or 17.1.
	Release string
	// Renderer is the version of the code that made Rendered.
	Renderer string
	// Templates identifies the base tree: by its digest, or by the image that holds it.
	Templates string
	// Rendered are the files that describe networks and hosts, Environments the user's, and Tarballs archives.
	Rendered, Environments, Tarballs templatetree.Tree
	// StockEnvironments are as the user wrote them, under the tree's environments folder.
	StockEnvironments []string
	// Passwords is an environment file.
	Passwords []byte
	// HeatConfig is more text for heat.conf.
	HeatConfig string
	// CA holds certificates that are trusted for HTTPS.
	CA string
}

func (in *Inputs) stockPaths() (paths []string) {
	for _, name := range in.StockEnvironments {
		paths = append(paths, path.Join("environments", path.Clean("/"+name)))
	}
	return paths
}

// Hash names the version that these inputs give. It is a valid label, and does not look like a commit's ID.
func (in *Inputs) Hash() string {
	const letters = "bcdfghjklmnpqrstvwxz2456789"
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q", format, []string{
		in.Release, in.Renderer, in.Templates, in.Rendered.Digest(), in.Environments.Digest(), in.Tarballs.Digest(),
		fmt.Sprintf("%q", in.stockPaths()), string(in.Passwords), in.HeatConfig, in.CA,
	}))
	name, rest, digit := make([]byte, 32), new(big.Int).SetBytes(sum[:]), new(big.Int)
	for i := range name {
		rest.DivMod(rest, big.NewInt(int64(len(letters))), digit)
		name[i] = letters[digit.Int64()]
	}
	return string(name)
}

// Request is one run's work.
type Request struct {
	Inputs
	Generator string
	Remote    gitrepo.Remote
}

// message is a Request on its way to another process.
type message struct {
	Request
	Hash string
}

// A Secret is too small for all inputs, so a Job gets a folder with a volume at each of these.
const (
	RequestMount      = "request"
	RequestKey        = "request.json"
	RenderedMount     = "rendered"
	EnvironmentsMount = "environments"
	TarballsMount     = "tarballs"
)

func (in *Inputs) mounted() map[string]*templatetree.Tree {
	return map[string]*templatetree.Tree{RenderedMount: &in.Rendered, EnvironmentsMount: &in.Environments, TarballsMount: &in.Tarballs}
}

// Encode returns what Decode reads. If the files will be mounted, it names them and leaves out their contents.
func (r Request) Encode(mounted bool) []byte {
	sent := message{Request: r, Hash: r.Hash()}
	if mounted {
		for _, tree := range sent.mounted() {
			names := templatetree.Tree{}
			for name := range *tree {
				names[name] = nil
			}
			*tree = names
		}
	}
	data, _ := json.Marshal(sent) // It has only strings and bytes.
	return data
}

// ErrInputsChanged means that a run's result would not be the version that was asked for.
var ErrInputsChanged = errors.New("the inputs have changed since the run was asked for, or the hub is of another release")

// Decode reads a request, and the files that it names from the folder of mounts, if there is one.
func Decode(data []byte, mounts string) (*Request, error) {
	var got message
	if json.Unmarshal(data, &got) != nil {
		return nil, errors.New("the request is not one that the hub wrote")
	}
	for folder, tree := range got.mounted() {
		for name := range *tree {
			var err error
			if !filepath.IsLocal(name) {
				err = fmt.Errorf("%q cannot be the name of a file", name)
			} else if mounts != "" {
				(*tree)[name], err = os.ReadFile(filepath.Join(mounts, folder, name))
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if got.Request.Hash() != got.Hash {
		return nil, ErrInputsChanged
	}
	return &got.Request, nil
}
