package overcloud

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"golang.org/x/crypto/ssh"
	"sigs.k8s.io/yaml"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
)

func TestManifestsAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	clean := exampleText(t)
	wide := must.Get(binary.Append([]byte{0xff, 0xfe}, binary.LittleEndian, utf16.Encode([]rune(clean))))(t)
	want := must.Get(read(clean))(t)
	for name, text := range map[string]string{
		"Windows":          "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":           string(wide),
		"joined with cat":  strings.ReplaceAll(clean, "---\n", "---\n\uFEFF"),
		"empty documents":  "---\n# nothing\n---\n" + clean + "---\n",
		"with other kinds": clean + "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}",
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: it reads differently: %v", name, err)
		}
	}
}

func TestBadManifestsAreRefusedByCause(t *testing.T) {
	clean := exampleText(t)
	for cause, text := range map[string]string{
		`document 4: OpenStackBaremetalSet/compute: unknown field "spec.cuont"`: strings.Replace(clean, "count: 2", "cuont: 2", 1),
		"put the value in quotes":    strings.Replace(clean, `"17.1"`, "17.1", 1),
		`"\x1b[2J" cannot be a name`: strings.Replace(clean, "name: networks", `name: "\e[2J"`, 1),
		"already set":                strings.Replace(clean, "count: 2", "count: 2\n  count: 3", 1),
		"no kind named":              strings.Replace(clean, "kind: OpenStackNetConfig", "kind: OpenstackNetConfig", 1),
		"in the files twice":         clean + "---\n" + clean,
		"needs apiVersion and kind":  "parameter_defaults: {}",
		"larger than 16 MiB":         strings.Repeat("#", MaxManifestBytes+1),
		"namespaces a, b":            strings.NewReplacer("name: networks", "name: networks\n  namespace: a", "name: overcloud", "name: overcloud\n  namespace: b").Replace(clean),
	} {
		_, err := read(text)
		refuses(t, err, cause)
	}
}

func TestPasswordsHaveTheFormsThatTripleOExpects(t *testing.T) {
	text := must.Get(Passwords(nil))(t)
	var file struct {
		Values map[string]any `json:"parameter_defaults"`
	}
	must.Succeed(t, yaml.Unmarshal(text, &file))
	values := file.Values
	if len(values) != 61 {
		t.Errorf("there are %d passwords", len(values))
	}
	for name, length := range map[string]int{"NovaPassword": 25, "HorizonSecret": 10, "HeatAuthEncryptionKey": 32, "PacemakerRemoteAuthkey": 4096, "CephClusterFSID": 36, "KeystoneFernetKey0": 44} {
		if value, _ := values[name].(string); len(value) != length {
			t.Errorf("%s has %d characters", name, len(value))
		}
	}
	if key := must.Get(base64.StdEncoding.DecodeString(values["CephClientKey"].(string)))(t); len(key) != 28 || key[0] != 1 || key[10] != 16 {
		t.Errorf("the Ceph key has the header %x", key[:12])
	}
	pair := values["MigrationSshKey"].(map[string]any)
	public := ssh.MarshalAuthorizedKey(must.Get(ssh.ParsePrivateKey([]byte(pair["private_key"].(string))))(t).PublicKey())
	if !strings.HasPrefix(pair["public_key"].(string), strings.TrimSpace(string(public))) {
		t.Error("the halves of the migration key do not match")
	}
	if again := must.Get(Passwords(text))(t); !bytes.Equal(again, text) {
		t.Error("a complete file was changed")
	}
}

func TestCompletingPasswordsLosesNoneOfAJoinedFile(t *testing.T) {
	const admin, nova = "parameter_defaults: {AdminPassword: my-admin}\n", "parameter_defaults: {NovaPassword: my-nova}\n"
	if text := must.Get(Passwords([]byte("---\n# Passwords\n---\n" + admin + "---\n")))(t); !bytes.Contains(text, []byte("AdminPassword: my-admin")) {
		t.Error("a password between empty documents was replaced")
	}
	for cause, text := range map[string]string{"second YAML document": admin + "---\n" + nova, "repeats a section": admin + nova} {
		_, err := Passwords([]byte(text))
		refuses(t, err, cause)
	}
}

func TestOnlyTheOvercloudsPasswordsAreMisplaced(t *testing.T) {
	for _, c := range []struct {
		key, text string
		misplaced bool
	}{
		{"passwords.yaml", "parameter_defaults: {}", true},
		{"passwords.yaml", "AdminPassword: x", true},
		{"RabbitCookie", "x", true},
		{"NodeRootPassword", "x", false},
		{"note", "made by the installer", false},
		{ospv1.PasswordsKey, "AdminPassword: x", false},
	} {
		if got := MisplacedPasswords(map[string][]byte{c.key: []byte(c.text)}); (got == c.key) != c.misplaced {
			t.Errorf("%s=%q gives %q", c.key, c.text, got)
		}
	}
}
