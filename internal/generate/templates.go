package generate

import (
	"errors"
	"fmt"
	"time"

	"github.com/rackwake/rackwake/internal/templatetree"
)

const digestPrefix = "sha256:"

// Templates is a base tree.
type Templates struct {
	Tree templatetree.Tree
	// Identity is for Inputs.Templates.
	Identity string
}

// ReadTemplates loads a base tree.
func ReadTemplates(dir string) (Templates, error) {
	tree, err := templatetree.Read(dir)
	if err != nil {
		return Templates{}, unreadable(dir, err)
	}
	return Templates{Tree: tree, Identity: digestPrefix + tree.Digest()}, nil
}

// IdentifyTemplates returns only the identity, for a caller that asks again and again.
func IdentifyTemplates(dir string, cache *templatetree.DigestCache) (string, error) {
	digest, err := cache.Digest(dir, time.Now())
	if err != nil {
		return "", unreadable(dir, err)
	}
	return digestPrefix + digest, nil
}

func unreadable(dir string, cause error) error {
	if dir == "" {
		return errors.New("there is no template tree; name its folder with --openstack-templates")
	}
	return fmt.Errorf("cannot read the template tree of --openstack-templates: %w", cause)
}
