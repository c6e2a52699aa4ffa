package bases

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/blob"
	"github.com/rackwake/rackwake/internal/must"
)

func TestAFailingDownloadCountsAsArrivingForEightMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Catalog{Blobs: must.Get(blob.Open(t.TempDir()))(t), life: t.Context(), log: slog.New(slog.DiscardHandler), downloads: map[string]*download{}}
		// This scheme fails before any connection is made.
		c.follow(nil, &v1alpha1.BaseImage{Spec: v1alpha1.BaseImageSpec{ISO: &v1alpha1.Download{URL: "none://127.0.0.1/a.iso", SHA256: strings.Repeat("0", 64)}}})
		for minute := 1; minute <= 20; minute++ {
			if time.Sleep(time.Minute); c.isHopeful("") != (minute <= 8) {
				t.Errorf("after %d minutes it gives %t", minute, c.isHopeful(""))
			}
		}
	})
}
