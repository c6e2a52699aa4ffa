// Package manual_test keeps the manual in step with the checkout.
package manual_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	checkout = os.DirFS("../..")

	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(checkout, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhereAndReachEveryPage(t *testing.T) {
	pages := []string{"README.md"}
	for i := 0; i < len(pages); i++ {
		for _, match := range link.FindAllStringSubmatch(read(t, pages[i]), -1) {
			target := pages[i]
			if match[1] != "" {
				target = path.Join(path.Dir(target), match[1])
			}
			if _, err := fs.Stat(checkout, target); err != nil || match[2] != "" && !slices.Contains(anchors(read(t, target)), match[2]) {
				t.Errorf("%s: %s leads nowhere", pages[i], match[0][1:])
			} else if path.Ext(target) == ".md" && !slices.Contains(pages, target) {
				pages = append(pages, target)
			}
		}
	}
	err := fs.WalkDir(checkout, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" && !slices.Contains(pages, name) {
			t.Errorf("no link leads to %s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
