//go:build vm

package packages_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
)

// askAPI lets a script reach the hub's ConfigMaps.
const askAPI = `cd /var/lib/rackwake
api() {
  curl -fsS --cacert api/ca.pem -H "Authorization: Bearer $(cat api/token)" -H 'Content-Type: application/yaml' "$@" \
    "https://127.0.0.1:$(cat api/port)/api/v1/namespaces/default/configmaps"
}
`

// A cut loses the guest's page cache, which "kill -9" does not. The first comes just after the hub's first start.
func TestPowerCutsLoseNothingAcknowledged(t *testing.T) {
	const cuts, writes = 3, 10
	hub := bootDebian(t, guest.Plain)
	hub.fetch(built(t, "rackwake_*_amd64.deb"), "/root/rackwake.deb")
	hub.sh("dpkg --install /root/rackwake.deb; printf 'RACKWAKE_ADVERTISE=" + netns.HostAddress + "\\nRACKWAKE_HTTP_LISTEN=:80\\n' >>/etc/default/rackwake")
	hub.sh("systemctl enable rackwake; sync; systemctl start rackwake")
	url, token := hub.sh(printedURL), hub.sh("cat /var/lib/rackwake/api/token")
	for cut := 1; cut <= cuts; cut++ {
		hub.sh(askAPI + fmt.Sprintf(`for n in $(seq %d); do api -d "metadata: {name: kept-%d-$n}"; done; echo text >/root/unflushed`, writes, cut))
		hub.vm.Stop()
		hub.powerOn()
		if hub.sh("cat /root/unflushed 2>/dev/null || true; rm -f /root/unflushed") != "" {
			t.Fatal("the cut lost nothing at all, so it proves nothing")
		}
		if again := hub.sh(printedURL); again != url || hub.sh("cat /var/lib/rackwake/api/token") != token {
			t.Errorf("cut %d changed the token, or the URL from %s to %s", cut, url, again)
		}
		if kept := strings.Count(hub.sh(askAPI+"api"), `"kept-`); kept != cut*writes {
			t.Fatalf("%d of %d objects are left after cut %d", kept, cut*writes, cut)
		}
	}
}
