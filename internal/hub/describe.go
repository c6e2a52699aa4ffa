package hub

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/version"
)

// describe publishes how to reach the hub, for commands that may not read its keys.
func (h *hub) describe(ctx context.Context) error {
	write := func() error {
		info := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: fleet.HubConfigMap}}
		_, err := controllerutil.CreateOrUpdate(ctx, h.live, info, func() error {
			info.Data = map[string]string{fleet.HubURLKey: h.listeners.Address.Secure, fleet.HubCAKey: h.ca()}
			info.Data[fleet.HubBootURLKey], info.Data[fleet.HubBuiltInKey] = h.listeners.Address.Boot, strings.Join(h.images.Bases.BuiltInDigests(), " ")
			return nil
		})
		return err
	}
	publish := func() {
		// The write that won may have been made for the keys of a moment before.
		if err := retry.RetryOnConflict(retry.DefaultRetry, write); err != nil {
			h.Log.Warn("cannot publish the hub's address; some commands will not find it", "error", err)
		}
	}
	h.keys.OnChange(publish)
	publish()
	return nil
}

func (h *hub) health(w http.ResponseWriter, _ *http.Request) {
	health := fleet.Health{Version: version.Version, BuiltInImages: h.images.Bases.BuiltInArchitectures(), FreeBytes: -1}
	if disk := (syscall.Statfs_t{}); syscall.Statfs(h.DataDir, &disk) == nil {
		health.FreeBytes = int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // The type differs between systems.
	}
	select {
	case <-h.mgr.Elected():
		health.Leader = true
	default:
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(health) // A reader who has gone needs no answer.
}
