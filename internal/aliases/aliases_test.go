package aliases

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyAliasesThatAddTooMuchAreRefused(t *testing.T) {
	repeated := func(times int) string {
		return "a: &a " + strings.Repeat("x", 64<<10) + "\nb: [" + strings.Repeat("*a,", times) + "]\n"
	}
	doubling := "a0: &a0 x\n"
	for level := range 100 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", level+1, level)
	}
	for name, c := range map[string]struct {
		text    string
		refused bool
	}{
		"just under":          {repeated(255), false},
		"just over":           {repeated(256), true},
		"over, in two parts":  {repeated(128) + "---\n" + repeated(128), true},
		"doubling":            {doubling, true},
		"long, with no alias": {"a: '*&" + strings.Repeat("x", maxAddedBytes+1) + "'", false},
		"a loop":              {"a: &a [*a]", false},
		"not YAML":            {"a: [*&", false},
	} {
		if err := Check([]byte(c.text)); (err != nil) != c.refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}
