package firstboot_test

import (
	"encoding/json"
	"testing"

	"github.com/rackwake/rackwake/internal/firstboot"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/must"
)

func TestAPointerTrustsWhatTheHostsTestOfItDid(t *testing.T) {
	for bundle, want := range map[string]int{"": 1, "the endpoint's": 1, "the site's": 2} {
		in := firstboot.Input{Hostname: "node", TrustBundle: bundle, Pointer: &firstboot.Pointer{URL: "https://api-int.example.com/config/worker", CA: "the endpoint's"}}
		text := must.Get(in.Ignition(firstboot.Secrets{}))(t)[0].Content
		must.Get(ignition.Parse(string(text)))(t)
		var config struct {
			Ignition struct {
				Security struct {
					TLS struct{ CertificateAuthorities []json.RawMessage }
				}
			}
		}
		if must.Succeed(t, json.Unmarshal(text, &config)); len(config.Ignition.Security.TLS.CertificateAuthorities) != want {
			t.Errorf("with the bundle %q, the config is %s", bundle, text)
		}
	}
}
