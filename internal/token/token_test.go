package token

import (
	"regexp"
	"testing"
)

var (
	ours, theirs = NewKey([]byte("0123456789abcdef0123456789abcdef")), NewKey([]byte("another secret"))
	someClaims   = Claims{Owner: HandleOf([]byte("owner")), Content: HandleOf([]byte("content"))}
)

func TestTokenWorksOnlyWithItsKeyAndPurpose(t *testing.T) {
	text := ours.Sign(Download, someClaims)
	if claims, err := Verify([]Key{theirs, ours}, Download, text); err != nil || claims != someClaims {
		t.Errorf("got %v, %v", claims, err)
	}
	if _, err := Verify([]Key{theirs}, Download, text); err == nil {
		t.Error("another key accepts it")
	}
	for _, purpose := range []Purpose{Register, Events, Logs} {
		if _, err := Verify([]Key{ours}, purpose, text); err == nil {
			t.Errorf("it serves for %s", purpose)
		}
	}
	for i := range text {
		if _, err := Verify([]Key{ours}, Download, text[:i]+string(text[i]^1)+text[i+1:]); err == nil {
			t.Errorf("a change at %d passes", i)
		}
	}
}

func TestHandlesKeepTheBoundariesOfTheirParts(t *testing.T) {
	if HandleOf([]byte("ab"), []byte("c")) == HandleOf([]byte("a"), []byte("bc")) {
		t.Error("two lists have one handle")
	}
}

func TestBootstrapTokenHasKubernetesForm(t *testing.T) {
	text := BootstrapID("attempt") + "." + ours.BootstrapSecret("attempt")
	if !regexp.MustCompile(`^[a-z0-9]{6}\.[a-z0-9]{16}$`).MatchString(text) || ours.BootstrapSecret("attempt") == ours.BootstrapSecret("other") {
		t.Errorf("the token is %s", text)
	}
}

func FuzzVerify(f *testing.F) {
	f.Add(ours.Sign(Download, someClaims))
	f.Add(ours.Sign(Download, someClaims)[:59] + "\n")
	f.Fuzz(func(t *testing.T, text string) {
		if claims, err := Verify([]Key{ours}, Download, text); err == nil && ours.Sign(Download, claims) != text {
			t.Errorf("%q is a second spelling of a token", text)
		}
	})
}
