package backup

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/usertext"
)

func (r *Restore) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// caution names one of the objects, if there is any. The format takes their count and that one.
func (r *Restore) caution(objects []*Object, noun, format string) {
	if len(objects) > 0 {
		r.Cautions = append(r.Cautions, fmt.Sprintf(format, usertext.Count(len(objects), noun), objects[0]))
	}
}

func (r *Restore) compareHubs() {
	was, is := r.backup.Header.Hub, r.hub
	if was.URL != is.URL {
		r.warn("Booted hosts call %s, and this hub is %s. They come back only if it answers there too; see --advertise.", was.URL, is.URL)
	} else if was.BootURL != is.BootURL {
		r.warn("Images are mounted from %s, and this hub serves them from %s; see --http-listen.", was.BootURL, is.BootURL)
	}
	for _, digest := range was.BuiltIn {
		if !slices.Contains(is.BuiltIn, digest) {
			r.warn("This hub's built-in image is not the one with the SHA-256 %s. Images get new URLs, and mounted ones work only if the hub has that file too.", digest)
		}
	}
}

// checkDeletions looks for objects that count as present, and are about to go.
func (r *Restore) checkDeletions(found inventory) error {
	var leaving []*Object
	for _, o := range r.Present {
		if found[idOf(o)].DeletionTimestamp == nil || o.DeletionTimestamp != nil {
			continue
		}
		if o.Kind == infraEnvKind.Kind && r.restoresHostsOf(o) {
			return fmt.Errorf("the %s is being deleted, and would take its restored hosts with it; restore once it is gone. Its status says what it waits for", o)
		}
		leaving = append(leaving, o)
	}
	if len(leaving) > 0 {
		r.warn("The %s is being deleted on this hub, and so is not restored. That holds for %s in all; restore again once the deletion has ended.", leaving[0], usertext.Count(len(leaving), "object"))
	}
	return nil
}

func (r *Restore) restoresHostsOf(env *Object) bool {
	return slices.ContainsFunc(r.Missing, func(o *Object) bool {
		return o.Kind == "Agent" && o.Namespace == env.Namespace && o.Labels[v1beta1.InfraEnvLabel] == env.Name
	})
}

// checkPause looks for a pause that the hub's own switch would keep from coming back.
func (r *Restore) checkPause(ctx context.Context) error {
	i := slices.IndexFunc(r.Present, func(o *Object) bool {
		return o.GroupVersionKind() == configMapKind && o.Namespace == r.hub.Namespace && o.Name == brakes.ConfigMap
	})
	if i < 0 || len(r.Missing) == 0 {
		return nil
	}
	var saved corev1.ConfigMap
	if err := r.Present[i].into(&saved); err != nil || brakes.Notice(&saved) == "" {
		return err
	}
	notice, err := (&brakes.Pause{Live: r.client, Namespace: r.hub.Namespace}).Read(ctx)
	if notice == "" {
		r.warn(`The backup is of a paused hub, and this one was resumed, so what the pause held will start. To keep it held, run "rackwake pause" first.`)
	}
	return err
}
