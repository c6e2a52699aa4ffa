// Package console tells someone at the host's screen or serial line how discovery is going.
package console

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rackwake/rackwake/internal/agent"
	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/version"
)

const (
	maxLineBytes = 600
	// redrawPause folds a burst of changes into one, for slow serial lines.
	redrawPause = 300 * time.Millisecond
	clearScreen = "\x1b[H\x1b[J"
)

// View is all that the console shows.
type View struct {
	HubURL, InfraEnv string
	// Network has a line for each interface.
	Network []string
	// Waiting is the state before the agent has started.
	Waiting string
	// Trouble and NetworkTrouble are errors from outside the agent's own loop.
	Trouble, NetworkTrouble string
	// SSH says how to log in.
	SSH   string
	Agent agent.Status
}

// Lines returns the view as text that a terminal will not act on.
func (v View) Lines() []string {
	lines := []string{"Rackwake discovery " + version.Version}
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, fmt.Sprintf("%-11s %s", label+":", usertext.Printable(value, maxLineBytes)))
		}
	}
	add("Hub", v.HubURL)
	add("InfraEnv", v.InfraEnv)
	for _, line := range v.Network {
		add("Network", line)
	}
	add("SSH", v.SSH)
	if v.Agent.Name != "" {
		add("Agent", v.Agent.Namespace+"/"+v.Agent.Name)
	}
	add("Host name", v.Agent.Hostname)
	add("State", v.state())
	add("Progress", joinWords(string(v.Agent.Stage), v.Agent.Info))
	add("Last error", cmp.Or(joinWords(joinWords(v.Trouble, v.NetworkTrouble), v.Agent.LastError), "none"))
	return lines
}

func (v View) state() string {
	switch {
	case v.Agent.State != "":
		return joinWords(v.Agent.State, v.Agent.StateInfo)
	case v.Agent.Name != "":
		return "registered with the hub"
	}
	return cmp.Or(v.Waiting, "contacting the hub")
}

func joinWords(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + " - " + second
}

// Console shows one view on any number of terminals. A stuck terminal holds up nothing else.
type Console struct {
	mu      sync.Mutex
	view    View
	changed []chan struct{}
}

// Update changes the view.
func (c *Console) Update(change func(*View)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.view)
	for _, changed := range c.changed {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}

// Lines returns what the console shows now.
func (c *Console) Lines() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.view.Lines()
}

// Show keeps a terminal current until ctx ends. A screen is redrawn. Anything
// else is likely being recorded, and gets only the lines that changed.
func (c *Console) Show(ctx context.Context, terminal io.Writer, screen bool) {
	changed := make(chan struct{}, 1)
	c.Update(func(*View) { c.changed = append(c.changed, changed) })
	var shown []string
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
		lines := c.Lines()
		if slices.Equal(lines, shown) {
			continue
		}
		text := clearScreen + strings.Join(lines, "\n") + "\n"
		if !screen {
			text = ""
			for _, line := range lines {
				if !slices.Contains(shown, line) {
					text += line + "\n"
				}
			}
		}
		if _, err := io.WriteString(terminal, text); err == nil {
			shown = lines
		}
		_ = backoff.Sleep(ctx, redrawPause) // The loop ends with ctx.
	}
}
