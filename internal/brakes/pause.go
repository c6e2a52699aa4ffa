// Package brakes keeps one mistake from taking a whole fleet down at once.
package brakes

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
)

// The switch is a ConfigMap in the hub's namespace.
const (
	ConfigMap = "rackwake-brakes"
	PausedKey = "paused"
	ReasonKey = "reason"
)

// PausedText begins every notice of the pause.
const PausedText = "The hub is paused"

const pollInterval = 2 * time.Second

// Notice returns a sentence if the ConfigMap pauses the hub, else "". A value that is not understood pauses it.
func Notice(settings *corev1.ConfigMap) string {
	if value := strings.TrimSpace(settings.Data[PausedKey]); value == "" || strings.EqualFold(value, "false") {
		return ""
	}
	reason := usertext.Printable(strings.TrimSpace(settings.Data[ReasonKey]), 200)
	if reason != "" {
		reason = " (" + reason + ")"
	}
	return PausedText + reason + `; "rackwake resume" ends that.`
}

// Pause follows the switch. It reads past the cache, which holds only labelled ConfigMaps.
type Pause struct {
	Live      client.Reader
	Namespace string

	mu        sync.Mutex
	notice    string
	listeners []func()
}

// Notice is what the last poll found.
func (p *Pause) Notice() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.notice
}

// Read asks the API server, for a step that must not begin after a pause.
func (p *Pause) Read(ctx context.Context) (string, error) {
	settings := &corev1.ConfigMap{}
	if err := p.Live.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: ConfigMap}, settings); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("cannot tell whether the hub is paused: %w", err)
	}
	return Notice(settings), nil
}

// Forbids is Read for a controller: a pause is a waiting error.
func (p *Pause) Forbids(ctx context.Context) error {
	notice, err := p.Read(ctx)
	if notice != "" {
		return kube.Waiting(5*time.Second, "%s", strings.TrimSuffix(notice, "."))
	}
	return err
}

// OnChange calls a function when the notice changes.
func (p *Pause) OnChange(changed func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listeners = append(p.listeners, changed)
}

// Poll brings Notice up to date.
func (p *Pause) Poll(ctx context.Context) error {
	notice, err := p.Read(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && notice != p.notice {
		p.notice = notice
		for _, changed := range p.listeners {
			go changed()
		}
	}
	return err
}

// Run polls until the context ends.
func (p *Pause) Run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollInterval):
			_ = p.Poll(ctx) // The last answer stands.
		}
	}
}
