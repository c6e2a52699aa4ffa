package configgenerator

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rackwake/rackwake/internal/child"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/kube"
)

// maxChildren leaves the hub some of the machine, since each Heat keeps a core busy.
const maxChildren = 2

// children are the runs on this machine.
type children struct {
	waker *kube.Waker
	slots chan struct{}

	mu     sync.Mutex
	runs   map[client.ObjectKey]*childRun
	closed bool
}

type childRun struct {
	run
	cancel context.CancelFunc
	ended  chan struct{}
}

func newChildren(waker *kube.Waker) *children {
	return &children{waker: waker, slots: make(chan struct{}, maxChildren), runs: map[client.ObjectKey]*childRun{}}
}

// Start implements manager.Runnable: the hub stops only once every run has cleaned up.
func (c *children) Start(ctx context.Context) error {
	<-ctx.Done()
	c.mu.Lock()
	keys := slices.Collect(maps.Keys(c.runs))
	c.closed = true
	for _, current := range c.runs {
		current.cancel()
	}
	c.mu.Unlock()
	for _, key := range keys {
		c.stop(key)
	}
	return nil
}

func (c *children) start(owner client.ObjectKey, key string, work func(context.Context) generate.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	current := &childRun{run: run{key: key, obstacle: fmt.Sprintf("Waiting for a turn, since the hub makes %d runs at a time.", maxChildren)}, cancel: cancel, ended: make(chan struct{})}
	c.runs[owner] = current
	update := func(report *generate.Report) {
		c.mu.Lock()
		current.obstacle, current.report = "", report
		c.mu.Unlock()
		c.waker.Wake(reconcile.Request{NamespacedName: owner})
	}
	go func() {
		defer close(current.ended)
		select {
		case <-ctx.Done():
			return
		case c.slots <- struct{}{}:
		}
		defer func() { <-c.slots }()
		update(nil)
		if report := work(ctx); ctx.Err() == nil {
			update(&report)
		}
	}()
}

func (c *children) observe(owner client.ObjectKey) *run {
	c.mu.Lock()
	defer c.mu.Unlock()
	if current := c.runs[owner]; current != nil {
		return new(current.run)
	}
	return nil
}

// stop returns once the process and its files are gone.
func (c *children) stop(owner client.ObjectKey) {
	c.mu.Lock()
	current := c.runs[owner]
	delete(c.runs, owner)
	c.mu.Unlock()
	if current != nil {
		current.cancel()
		<-current.ended
	}
}

// runChild runs this program's own pipeline. Secrets travel on its standard input.
func (r *reconciler) runChild(ctx context.Context, request *generate.Request) (report generate.Report) {
	program, err := os.Executable()
	if err != nil {
		return generate.Report{Failure: "cannot find this program: " + err.Error()}
	}
	dir, err := r.temporaryFolder()
	if err != nil {
		return generate.Report{Failure: "cannot make a folder for the run: " + err.Error()}
	}
	defer os.RemoveAll(dir)
	var stderr child.Tail
	reportFile := filepath.Join(dir, "report.json")
	command := exec.CommandContext(ctx, program, r.arguments(r.Templates, "-", reportFile)...)
	command.Env, command.Stdin, command.Stderr = append(os.Environ(), "TMPDIR="+dir), bytes.NewReader(request.Encode(false)), &stderr
	runErr := child.Run(command, syscall.SIGTERM)
	if text, err := os.ReadFile(reportFile); err != nil || json.Unmarshal(text, &report) != nil {
		return generate.Report{Failure: fmt.Sprintf("the run ended with no report (%v): %s", runErr, stderr.Lines(2))}
	}
	return report
}
