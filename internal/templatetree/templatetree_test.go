package templatetree_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/internal/templatetree"
)

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error about %q", err, cause)
	}
}

// archive gives each file its own name as its contents. An entry with a size is cut short.
func archive(entries ...tar.Header) []byte {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, entry := range entries {
		if entry.Typeflag == 0 && entry.Size == 0 {
			entry.Size = int64(len(entry.Name))
		}
		_ = writer.WriteHeader(&entry)
		_, _ = writer.Write([]byte(entry.Name))
	}
	_ = writer.Close()
	return out.Bytes()
}

func link(name, target string) tar.Header {
	return tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}
}

func treeOf(pairs ...string) templatetree.Tree {
	tree := templatetree.Tree{}
	for i := 0; i < len(pairs); i += 2 {
		tree[pairs[i]] = []byte(pairs[i+1])
	}
	return tree
}

func TestUnpackTakesPlainAndGzipArchivesWithLinks(t *testing.T) {
	plain := archive(tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./nics/a.j2"}, tar.Header{Name: "nics/._a.j2"},
		link("again", "alias"), link("alias", "nics"), link("nics/stock", "../base.yaml"), tar.Header{Name: "hard", Linkname: "nics/a.j2", Typeflag: tar.TypeLink})
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(plain)
	_ = writer.Close()
	want := treeOf("hard", "./nics/a.j2")
	for _, folder := range []string{"nics", "alias", "again"} {
		want.Put(folder, treeOf("a.j2", "./nics/a.j2", "stock", "base"))
	}
	for _, data := range [][]byte{plain, zipped.Bytes()} {
		if got, err := templatetree.Unpack(data, treeOf("base.yaml", "base"), &templatetree.Budget{}); err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestUnpackRefusesWhatLeavesTheTreeOrIsTooLarge(t *testing.T) {
	for cause, data := range map[string][]byte{
		`"../x" leaves the tree`:   archive(tar.Header{Name: "../x"}),
		`"/etc/x" leaves the tree`: archive(tar.Header{Name: "/etc/x"}),
		`link "a/b" leaves`:        archive(link("a/b", "../../x")),
		`link "abs" leaves`:        archive(link("abs", "/etc")),
		`link "hard" leaves`:       archive(tar.Header{Name: "hard", Linkname: "../x", Typeflag: tar.TypeLink}),
		"in a loop":                archive(link("a", "b"), link("b", "a")),
		"which is not there":       archive(link("a", "b")),
		"not a file, a folder":     archive(tar.Header{Name: "pipe", Typeflag: tar.TypeFifo}),
		"more than 128 MiB":        archive(tar.Header{Name: "big", Size: templatetree.MaxBytes + 1}),
		"more than 20000 files":    archive(slices.Repeat([]tar.Header{{Name: "a"}}, templatetree.MaxFiles+1)...),
		"is cut short":             archive(tar.Header{Name: "short", Size: 5000}),
		"also the folder of":       archive(tar.Header{Name: "a"}, tar.Header{Name: "a/b"}),
		"not a whole tar archive":  []byte("PK\x03\x04 a zip file"),
	} {
		_, err := templatetree.Unpack(data, nil, &templatetree.Budget{})
		refused(t, err, cause)
	}
}

func TestReadRefusesALinkOutOfTheFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "out")); err != nil {
		t.Fatal(err)
	}
	_, err := templatetree.Read(dir)
	refused(t, err, "escapes")
	_, err = new(templatetree.DigestCache).Digest(dir, time.Now())
	refused(t, err, "escapes")
}

func TestOverlayCannotReplaceTheExpander(t *testing.T) {
	tree := treeOf("tools/process-templates.py", "stock")
	tree.Overlay(treeOf("tools/process-templates.py", "mine", "tools/yaml.py", "mine", "env.yaml", "\ufeffa: "+templatetree.StockPath+"/b.yaml\r\n"))
	if want := treeOf("tools/process-templates.py", "stock", "env.yaml", "a: ./b.yaml\n"); !maps.EqualFunc(tree, want, bytes.Equal) {
		t.Errorf("got %q", tree)
	}
}

func TestBundleFollowsReferencesAndKeepsScalars(t *testing.T) {
	bundle, err := treeOf(
		"overcloud.yaml", "resources:\n  a: {type: 'sub/a.yaml'}\n",
		"sub/a.yaml", "mode: 0644\nflag: on\nscript: {get_attr:[a], get_file: ../my script.sh}\n", "my script.sh", "echo", "sub/b.yaml", "b: 1\n", "unused.yaml", "",
		"env/e.yaml", "---\nresource_registry:\n  OS::B: ../sub/b.yaml\n  OS::C: OS::Heat::None\n  resources: {x: {hooks: pre-create}}\nparameter_defaults:\n  # nothing\n",
	).Bundle("overcloud.yaml", []string{"env/e.yaml"})
	want := map[string]string{
		"overcloud.yaml": "resources:\n  a: {type: 'sub/a.yaml'}\n", "my+20script.sh": "echo", "sub/b.yaml": "b: 1\n",
		"sub/a.yaml": "mode: 0644\nflag: on\nscript: {get_attr:[a], get_file: my+20script.sh}\n",
		"env/e.yaml": "\nresource_registry:\n  OS::B: sub/b.yaml\n  OS::C: OS::Heat::None\n  resources: {x: {hooks: pre-create}}\n#parameter_defaults:\n  # nothing\n",
	}
	if err != nil || !maps.Equal(bundle.Files, want) {
		t.Errorf("got %q, %v", bundle.Files, err)
	}
}

func TestBundleFindsTheStockTreeFromAnyFolder(t *testing.T) {
	naming := func(name string) templatetree.Tree {
		return treeOf("overcloud.yaml", "a: {type: nics/a.yaml}", "nics/a.yaml", "get_file: "+templatetree.StockPath+name, "network/run.sh", "echo")
	}
	bundle, err := naming("/network/run.sh").Bundle("overcloud.yaml", nil)
	if err != nil || bundle.Files["nics/a.yaml"] != "get_file: network/run.sh" || bundle.Files["network/run.sh"] != "echo" {
		t.Errorf("got %q, %v", bundle.Files, err)
	}
	for _, name := range []string{"/../network/run.sh", "//network/run.sh", "-old/network/run.sh"} {
		_, err = naming(name).Bundle("overcloud.yaml", nil)
		refused(t, err, "outside the template tree")
	}
}

func TestBundleRefusesWhatHeatWouldDownloadOrMisread(t *testing.T) {
	for environment, cause := range map[string]string{
		"resource_registry: {OS::A: 'http://127.0.0.1:1/a.yaml'}": "line 1 names a URL",
		"resource_registry: {OS::A: 'http://[::1]:1/a.yaml'}":     "line 1 names a URL",
		"resource_registry: {OS::A: 'file:///etc/a.yaml'}":        "line 1 names a URL",
		"resource_registry: {OS::A: nested.yaml}":                 "nested.yaml, line 1 names a URL",
		"resource_registry: {OS::A: ../a.yaml}":                   "outside the template tree",
		"resource_registry: {OS::A: /etc/a.yaml}":                 "outside the template tree",
		"resource_registry: {OS::A: absent.yaml}":                 "is not in the template tree",
		"NtpServer: a": "go under parameter_defaults",
		"a: [":         "e.yaml is not valid YAML",
		"parameters: {a: 1}\nparameters:\nparameters: {b: 1}":    "line 3 repeats the section parameters",
		"parameters: {a: {b: 1}}\nparameters: {a: {c: 1}}":       "line 2 repeats the section parameters",
		"encrypted_param_names: [a]\nencrypted_param_names: [b]": "line 2 repeats the section",
		"event_sinks: [{target: a}]\nevent_sinks: [{target: b}]": "line 2 repeats the section",
		"event_sinks: [{args: [a]}]\nevent_sinks: [{args: [b]}]": "line 2 repeats the section",
		"event_sinks: [{a: [b, c]}]\nevent_sinks: [{a: {b: c}}]": "line 2 repeats the section",
		"parameters: {a: 1, a: 2}\nparameters: {b: 1}":           "line 2 repeats the section",
		"parameters: {}\n---\nparameters:":                       "second YAML document",
	} {
		_, err := treeOf("overcloud.yaml", "{}", "e.yaml", environment, "nested.yaml", "get_file: https://127.0.0.1:1/x").Bundle("overcloud.yaml", []string{"e.yaml"})
		refused(t, err, cause)
	}
}

func TestARepeatedSectionThatLosesNothingIsTaken(t *testing.T) {
	for _, environment := range []string{
		"parameters: {}\nparameters: {a: 1}", "parameters: {a: {b: 1}}\nparameters: {a: {b: 1}}", "parameters: {a: 1}\nparameters: {a: 2, b: 1}", "event_sinks: []\nevent_sinks: [a]",
		"parameters: {a: {b: 1}}\nparameters: {a: {c: 2, b: '1'}} # more", "event_sinks: [a]\nevent_sinks: [b, a]", "parameters: &p {a: *p}\nparameters: &q {a: *q}",
		"parameters: &base {a: 1}\nparameters: {<<: *base, b: 2}",
	} {
		if _, err := treeOf("overcloud.yaml", "{}", "e.yaml", environment).Bundle("overcloud.yaml", []string{"e.yaml"}); err != nil {
			t.Errorf("%q gives %v", environment, err)
		}
	}
}

func TestFilterRolesKeepsThoseWithHosts(t *testing.T) {
	const roles = "- {name: Gone, tags: &shared [a]}\n- {name: Kept, tags: *shared}\n- {name: Uncounted}\n"
	tree := treeOf(templatetree.RolesFile, roles, "e.yaml", "parameter_defaults: {GoneCount: 0, KeptCount: 2}")
	err := tree.FilterRoles("e.yaml")
	if got, _ := yaml.YAMLToJSON(tree[templatetree.RolesFile]); err != nil || string(got) != `[{"name":"Kept","tags":["a"]}]` {
		t.Errorf("got %s, %v", got, err)
	}
	refused(t, treeOf(templatetree.RolesFile, roles, "e.yaml", "parameter_defaults: {EdgeCount: 1, EdgeHostnameFormat: e}").FilterRoles("e.yaml"), "the role Edge has hosts")
}

func TestMergeMapsLeavesAChosenStrategy(t *testing.T) {
	text, err := treeOf("a", "parameter_defaults: {Plain: {}, Deep: {}, Word: x}\nparameter_merge_strategies: {Deep: deep_merge}").MergeMaps([]string{"a"})
	if got, _ := yaml.YAMLToJSON(text); err != nil || !strings.HasSuffix(string(got), `"parameter_merge_strategies":{"Deep":"deep_merge","Plain":"merge"}}`) {
		t.Errorf("got %s, %v", got, err)
	}
}
