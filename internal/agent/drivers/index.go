// Package drivers loads the kernel modules that a host's devices ask for.
package drivers

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// index is what modules.dep and modules.alias say.
type index struct {
	// files holds, for each module, its own file after all that it needs.
	files map[string][]string
	// aliases are grouped by bus, which spares most comparisons.
	aliases map[string][]alias
}

type alias struct{ literal, pattern, module string }

func readIndex(dir string) (*index, error) {
	dependencies, err := os.ReadFile(filepath.Join(dir, "modules.dep"))
	if err != nil {
		return nil, err
	}
	aliases, err := os.ReadFile(filepath.Join(dir, "modules.alias"))
	if err != nil {
		return nil, err
	}
	x := &index{files: map[string][]string{}, aliases: map[string][]alias{}}
	for line := range strings.Lines(string(dependencies)) {
		if files := strings.Fields(strings.Replace(line, ":", " ", 1)); len(files) > 0 {
			name := moduleName(files[0])
			slices.Reverse(files)
			x.files[name] = files
		}
	}
	for line := range strings.Lines(string(aliases)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "alias" {
			pattern := words[1]
			literal := pattern[:strings.IndexAny(pattern+"*", "*?[")]
			x.aliases[busOf(pattern)] = append(x.aliases[busOf(pattern)], alias{literal, pattern, words[2]})
		}
	}
	return x, nil
}

func busOf(alias string) string { return alias[:strings.IndexAny(alias+":", ":*")] }

func moduleName(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".ko")
	return strings.ReplaceAll(stem, "-", "_")
}

// modulesFor returns the modules that answer to a name or a device's alias.
func (x *index) modulesFor(request string) []string {
	if name := strings.ReplaceAll(request, "-", "_"); x.files[name] != nil {
		return []string{name}
	}
	// To path.Match a slash is special, and in an alias it is not.
	request = strings.ReplaceAll(request, "/", "_")
	var modules []string
	for _, a := range x.aliases[busOf(request)] {
		if !strings.HasPrefix(request, a.literal) || slices.Contains(modules, a.module) {
			continue
		}
		if ok, _ := path.Match(a.pattern, request); ok {
			modules = append(modules, a.module)
		}
	}
	return modules
}
