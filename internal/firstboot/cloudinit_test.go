package firstboot

import (
	"fmt"
	"strings"
	"testing"
)

func TestUserDataIsPassedOnAsItIsOrRefusedWithACause(t *testing.T) {
	const merging = "#cloud-config\nusers: [&u {name: a, shell: /bin/bash}, {<<: *u, name: b}]\n"
	swelling := "a: &a " + strings.Repeat("x", 200<<10) + "\nb: [" + strings.Repeat("*a,", 100) + "]"
	for text, want := range map[string]string{
		swelling:                            "aliases repeat more than 16 MiB",
		merging:                             merging,
		"packages: [curl]\n":                "#cloud-config\npackages: [curl]\n",
		"#cloud-config\na: 1\nb: 2\na: 3\n": "repeats a key, near line 4",
		"echo hello":                        "neither a cloud-config nor a script",
	} {
		if data, err := CleanUserData([]byte(text)); string(data) != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.100q gives %.100q and %v", text, data, err)
		}
	}
}
