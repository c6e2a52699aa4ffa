package generate_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/gitrepo/gittest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/templatetree"
	"github.com/rackwake/rackwake/internal/tripleo"
)

// It goes by reflection, so that an input which is added later cannot be forgotten.
func TestEveryInputChangesTheHash(t *testing.T) {
	seen := map[string]string{new(generate.Inputs).Hash(): "nothing"}
	for field := range reflect.TypeFor[generate.Inputs]().Fields() {
		var in generate.Inputs
		for _, value := range []any{"x", []byte("x"), []string{"x"}, templatetree.Tree{"x": nil}} {
			if reflect.TypeOf(value) == field.Type {
				reflect.ValueOf(&in).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(value))
			}
		}
		if other := seen[in.Hash()]; other != "" {
			t.Errorf("%s gives the hash of %s", field.Name, other)
		}
		seen[in.Hash()] = field.Name
	}
	rooted, climbing := generate.Inputs{StockEnvironments: []string{"x"}}, generate.Inputs{StockEnvironments: []string{"../../x"}}
	if rooted.Hash() != climbing.Hash() {
		t.Error("heatEnvs can leave the environments folder")
	}
}

func TestAJobRefusesInputsThatChangedAfterItWasAskedFor(t *testing.T) {
	request, mounts := generate.Request{Inputs: generate.Inputs{Environments: templatetree.Tree{"a.yaml": []byte("old")}}}, t.TempDir()
	for text, want := range map[string]error{"old": nil, "new": generate.ErrInputsChanged} {
		if err := (templatetree.Tree{generate.EnvironmentsMount + "/a.yaml": []byte(text)}).Write(mounts); err != nil {
			t.Fatal(err)
		}
		if _, err := generate.Decode(request.Encode(true), mounts); !errors.Is(err, want) {
			t.Errorf("with the %s file: %v", text, err)
		}
	}
}

func TestMaskHidesSecretsInEveryForm(t *testing.T) {
	mask := (&generate.Inputs{
		Passwords:    []byte("parameter_defaults: {RabbitCookie: c00kie-jar, MigrationSshKey: {private_key: \"first-line\\nsecond-line\"}}"),
		Environments: templatetree.Tree{"a.yaml": []byte(`parameter_defaults: {LdapPassword: "p@ss \"it's\"", NtpServer: ntp.example.com}`)},
	}).Secrets().Mask()
	for line, want := range map[string]string{
		"cookie=c00kie-jar;":              "cookie=********;",
		"    second-line":                 "    ********",
		`"bind": "p@ss \"it's\""`:         `"bind": "********"`,
		`bind: 'p@ss "it''s"'`:            `bind: '********'`,
		"mysql://u:p%40ss+%22it%27s%22@h": "mysql://u:********@h",
		"  nova::db_password: unknown":    "  nova::db_password: ********",
		"server: ntp.example.com":         "server: ntp.example.com",
	} {
		if got := mask(line); got != want {
			t.Errorf("%s became %s", line, got)
		}
	}
}

// diffOf leads from the files for "a" to those for "b".
func diffOf(t *testing.T, files func(name string) map[string][]byte) string {
	t.Helper()
	repository, err := gitrepo.Open(gitrepo.Remote{URL: gittest.New(t).Dir}, true)
	if err != nil {
		t.Fatal(err)
	}
	var commits []*gitrepo.Commit
	for _, name := range []string{"a", "b"} {
		id, err := repository.Create(t.Context(), gitrepo.Branch{Name: name, Subject: name, Files: files(name)})
		store, fetchErr := repository.Fetch(t.Context(), "", nil)
		commit, openErr := store.Commit(id)
		if err := errors.Join(err, fetchErr, openErr); err != nil {
			t.Fatal(err)
		}
		commits = append(commits, commit)
	}
	got, err := generate.Diff(t.Context(), commits[0], commits[1], &generate.Secrets{}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestDiffDropsOnlyTheNoiseOfServerIDs(t *testing.T) {
	got := diffOf(t, func(name string) map[string][]byte {
		return map[string][]byte{
			"tripleo-ansible/play.yaml":   []byte("bootstrap_server_id: " + strings.Repeat(name, 32) + "\nreal: " + name + "\n"),
			"tripleo-ansible/ansible.cfg": []byte(name),
		}
	})
	if _, hunks, _ := strings.Cut(got, "@@"); hunks != " -2 +2 @@\n-real: a\n+real: b\n" || strings.Contains(got, "ansible.cfg") {
		t.Errorf("got:\n%s", got)
	}
}

func TestDiffMasksTheSecretsOfATarballAtAnyDepth(t *testing.T) {
	got := diffOf(t, func(name string) map[string][]byte {
		return map[string][]byte{
			"tarball/environments/ssl/tls.yaml": []byte("parameter_defaults:\n  SSLKey: |\n    private-" + name + "\n"),
			"tarball/service.yaml":              []byte("heat_template_version: rocky\nparameters: {ApiToken: {type: string, default: private-default-" + name + "}}\n"),
			"tripleo-ansible/play.yaml":         []byte("content: private-" + name + " as a string\n"),
		}
	})
	if strings.Contains(got, "private-") || !strings.Contains(got, "+content: ******** as a string\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestAPasswordThatIsReadAsYAMLSyntaxIsMasked(t *testing.T) {
	inputs := func(value string) generate.Inputs {
		return generate.Inputs{
			Rendered:     templatetree.Tree{tripleo.ConfigFile: nil},
			Environments: templatetree.Tree{"a.yaml": []byte("parameter_defaults:\n  LdapPassword: " + value + "\n")},
		}
	}
	report := new(generate.Pipeline).Run(t.Context(), &generate.Request{Inputs: inputs("*hunter22")})
	if !strings.Contains(report.Failure, "a.yaml is not valid YAML: unknown anchor '********'") {
		t.Errorf("the failure is %q", report.Failure)
	}
	tagged := inputs("!hunter22")
	if got := tagged.Secrets().Mask()("no constructor for the tag '!hunter22'"); got != "no constructor for the tag '********'" {
		t.Errorf("the message is %q", got)
	}
}

func TestAnEnvironmentFileMayNotTakeTheNameOfTheStacksOwn(t *testing.T) {
	for _, name := range []string{"overcloud.yaml", "tripleo-overcloud-passwords.yaml"} {
		inputs := generate.Inputs{Rendered: templatetree.Tree{tripleo.ConfigFile: nil}, Environments: templatetree.Tree{name: []byte("{}")}}
		must.Contain(t, new(generate.Pipeline).Run(t.Context(), &generate.Request{Inputs: inputs}).Failure, "the name "+name+" is taken")
	}
}

func TestARunRefusesATreeThatChangedAfterItWasAskedFor(t *testing.T) {
	dir := t.TempDir()
	written := templatetree.Tree{"overcloud.yaml": []byte("old")}.Write(dir)
	identity, err := generate.IdentifyTemplates(dir, &templatetree.DigestCache{})
	if err := errors.Join(written, err); err != nil {
		t.Fatal(err)
	}
	// A run that gets past the tree ends at the next check.
	for text, want := range map[string]string{"old": "the rendered files lack", "new": generate.ErrInputsChanged.Error()} {
		written := templatetree.Tree{"overcloud.yaml": []byte(text)}.Write(dir)
		base, err := generate.ReadTemplates(dir)
		report := (&generate.Pipeline{Base: base}).Run(t.Context(), &generate.Request{Inputs: generate.Inputs{Templates: identity}})
		if err := errors.Join(written, err); err != nil || !strings.Contains(report.Failure, want) {
			t.Errorf("with the %s tree, the failure is %q: %v", text, report.Failure, err)
		}
	}
}
