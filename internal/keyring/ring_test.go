package keyring

import (
	"crypto/x509"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rackwake/rackwake/internal/must"
)

func newRing(t *testing.T) *Ring {
	ring := &Ring{namespace: "hub", names: []string{"hub.example"}, log: slog.New(slog.DiscardHandler), byName: map[string]*Key{}}
	ring.update(nil, must.Get(newSecret("hub", time.Now()))(t))
	return ring
}

func TestTheServingCertificateIsAcceptedForYears(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ring, roots := newRing(t), x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(ring.Active().CA))
		for range 100 {
			leaf := must.Get(x509.ParseCertificate(must.Get(ring.Certificate(nil))(t).Certificate[0]))(t)
			must.Get(leaf.Verify(x509.VerifyOptions{DNSName: "hub.example", Roots: roots, CurrentTime: time.Now().AddDate(0, 1, 0)}))(t)
			time.Sleep(10 * 24 * time.Hour)
		}
	})
}

// A monotonic clock stands still while a machine is suspended.
func TestRenewalGoesByTheWallClock(t *testing.T) {
	ring := newRing(t)
	if must.Get(ring.Certificate(nil))(t); ring.renewAt.String() != ring.renewAt.Round(0).String() {
		t.Errorf("the renewal is at %s", ring.renewAt)
	}
}
