package runinputs

import (
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/rackwake/rackwake/internal/usertext"
)

func TestCertificatesBecomeTextHoweverTheyWereSaved(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	text := usertext.EncodeCertificates(server.Certificate())
	for name, file := range map[string][]byte{"DER": server.Certificate().Raw, "Latin-1": []byte("# T\xdcRKTRUST\n" + text)} {
		sources := Sources{CA: &corev1.ConfigMap{BinaryData: map[string][]byte{"ca.cer": file}}}
		if got := sources.Remote().CA; !utf8.ValidString(got) || !strings.Contains(got, text) {
			t.Errorf("%s gives %q", name, got)
		}
	}
}
