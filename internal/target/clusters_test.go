package target

import "testing"

func TestAReleasesVersionIsInItsTag(t *testing.T) {
	for image, want := range map[string]string{
		"example.com/release:4.18.3-x86_64": "4.18.3", "example.com:5000/release:v4.18@sha256:0123": "4.18",
		"example.com/release:4.18.3-x86_64@sha256:0123": "4.18.3", "example.com/release@sha256:0123": "", "example.com/release:latest": "",
	} {
		if match := releaseTag.FindStringSubmatch(image); (match == nil) != (want == "") || match != nil && match[1] != want {
			t.Errorf("%s gives %q", image, match)
		}
	}
}
