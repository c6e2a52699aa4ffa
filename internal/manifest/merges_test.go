package manifest

import (
	"errors"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/aliases"
)

func TestAKeyMayOverrideAMergedOneButNotRepeatItself(t *testing.T) {
	for text, want := range map[string]string{
		"a: &a {k: 1, v: yes}\nb: {<<: *a, k: 2}":                        `{"a":{"k":1,"v":true},"b":{"k":2,"v":true}}`,
		"a: &a {k: 1}\nb: {k: 2, <<: *a}":                                `{"a":{"k":1},"b":{"k":2}}`,
		"a: &a {k: 1}\nb: &b {<<: *a, k: '2', v: 3}\nc: {<<: [*b, *a]}":  `{"a":{"k":1},"b":{"k":"2","v":3},"c":{"k":"2","v":3}}`,
		"a: |\n  cat <<EOF\n":                                            `{"a":"cat \u003c\u003cEOF\n"}`,
		"a: &a {k: 1}\nb: {<<: *a, k: 2, k: 3}":                          "",
		"a: {<<: &d {k: 1}}\nb: *d":                                      `{"a":{"k":1},"b":{"k":1}}`,
		"a: &a {k: 1, v: }\nb: {<<: *a, k: 2}\nc: >\n  x\n   y\n\n  z\n": `{"a":{"k":1,"v":null},"b":{"k":2,"v":null},"c":"x\n y\n\nz\n"}`,
		"a: {<<: &d {k: 1}, k: 2}\nb: *d":                                `{"a":{"k":2},"b":{"k":1}}`,
		"a: {true: 1, <<: {True: &x [*x]}}":                              "",
		"a: {k: 1, <<: [[x]]}":                                           "",
		"a: &a {k: 1, k: 2}\nb: {<<: *a, k: 3}":                          "",
		"a: &a {<<: *a}":                                                 "",
	} {
		if got, err := ToJSON([]byte(text)); string(got) != want {
			t.Errorf("%q gives %s and %v", text, got, err)
		}
	}
	if kinds, err := kindsIn("base: &b {kind: A}\n<<: *b\nkind: B"); kinds != "B" {
		t.Errorf("a manifest gives %q and %v", kinds, err)
	}
}

func TestTheDocumentsOfAFileShareOneLimitOnAliases(t *testing.T) {
	document := "kind: A\na: &a " + strings.Repeat("x", 64<<10) + "\nb: [" + strings.Repeat("*a,", 100) + "]\n---\n"
	if kinds, err := kindsIn(strings.Repeat(document, 3)); !errors.Is(err, aliases.ErrTooMany) {
		t.Errorf("the file gives %q and %v", kinds, err)
	}
}
