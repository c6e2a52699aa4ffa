package manifest

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/internal/must"
)

func kindsIn(text string) (kinds string, err error) {
	err = Each([]byte(text), func(header metav1.TypeMeta, _ []byte) error {
		kinds += header.Kind
		return nil
	})
	return kinds, err
}

func TestEveryFormOfAFileGivesTheSameObjects(t *testing.T) {
	for name, text := range map[string]string{
		"documents":       "---\n# nothing\n---\nkind: A\n---\nkind: B\n---\n",
		"joined with cat": "\uFEFFkind: A\r\n---\r\n\uFEFFkind: B\r\n",
		"kubectl's List":  "kind: List\nitems:\n- kind: A\n- kind: B\n",
		"a List as JSON":  `{"kind": "List", "items": [{"kind": "A"}, {"kind": "B"}]}`,
		"jq's series":     "{\n  \"kind\": \"A\"\n}\n{\"kind\": \"B\"}\n",
		"JSON, then YAML": "{\"kind\": \"A\"}\n---\nkind: B\n",
	} {
		if kinds, err := kindsIn(text); kinds != "AB" || err != nil {
			t.Errorf("%s: it has %q, and the error %v", name, kinds, err)
		}
	}
}

func TestAnErrorSaysWhere(t *testing.T) {
	for text, want := range map[string]string{
		"kind: A\n---\n- a":                   "document 2: it is not a Kubernetes object",
		"{kind: List, items: [{kind: A}, a]}": "document 1: item 2: it is not",
		"{kind: List, items: a}":              "must be a list",
		"kind: A\nkind: B":                    "already set",
	} {
		_, err := kindsIn(text)
		must.Contain(t, fmt.Sprint(err), want)
	}
}
