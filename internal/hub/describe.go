package hub

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/room"
	"github.com/rackwake/rackwake/internal/version"
)

const describeRetry = 5 * time.Second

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
	changed := make(chan struct{}, 1)
	h.keys.OnChange(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	// One writer, which reads the keys anew at each try, cannot put an older CA over a newer one.
	go func(err error) {
		for {
			var again <-chan time.Time
			if err != nil {
				again = time.After(describeRetry)
			}
			if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
				h.Log.Warn("cannot publish the hub's address yet; until then some commands will not find it", "error", err)
			}
			select {
			case <-ctx.Done():
				return
			case <-changed:
			case <-again:
			}
			err = write()
		}
	}(write())
	return nil
}

func (h *hub) health(w http.ResponseWriter, _ *http.Request) {
	health := fleet.Health{Version: version.Version, BuiltInImages: h.images.Bases.BuiltInArchitectures(), FreeBytes: -1}
	if free := room.Free(h.DataDir); free != room.Unknown {
		health.FreeBytes = free
	}
	select {
	case <-h.mgr.Elected():
		health.Leader = true
	default:
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(health) // A reader who has gone needs no answer.
}
