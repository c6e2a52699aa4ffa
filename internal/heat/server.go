// Package heat starts OpenStack's Heat on loopback for one run, and talks to it.
package heat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rackwake/rackwake/internal/child"
)

const startTimeout = 5 * time.Minute

// Python is an interpreter that has Heat.
type Python string

// FindPython checks the interpreter that is named, or else looks for one.
// A distribution's packages belong to its own, which need not be the first on PATH.
func FindPython(ctx context.Context, named string) (Python, error) {
	const advice = "install the package python3-heat, or name its interpreter with --openstack-python"
	candidates := []string{"python3", "/usr/bin/python3"}
	if named != "" {
		candidates = []string{named}
	}
	for _, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err == nil {
			path, err = filepath.Abs(path) // It runs in other folders.
		}
		if err != nil && named != "" {
			return "", fmt.Errorf("there is no Heat for %s, which cannot be run (%w); %s", named, err, advice)
		} else if err != nil {
			continue
		}
		if Python(path).Command(ctx, "/", "-c", "import importlib.util as u, sys; sys.exit(not u.find_spec('heat.cmd.all'))").Run() == nil {
			return Python(path), nil
		}
	}
	return "", errors.Join(ctx.Err(), fmt.Errorf("there is no Heat for %s; %s", strings.Join(candidates, " or "), advice))
}

// Command returns a run of the interpreter in a folder, with none of this process's variables but PATH.
func (p Python) Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, string(p), append([]string{"-s", "-B"}, args...)...)
	command.Dir = dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "LANG=C.UTF-8", "PYTHONUTF8=1",
		// Templates iterate over sets, whose order would else differ between runs.
		"PYTHONHASHSEED=0",
		// A parameter can name a template's URL. With a proxy of no known scheme, its download fails unsent.
		"http_proxy=refused://downloads", "https_proxy=refused://downloads",
	}
	return command
}

// Server is a running Heat.
type Server struct {
	url    string
	client *http.Client
	kill   context.CancelFunc
	ended  chan struct{}
	// These are set once ended is closed.
	cause error
	peak  int64
}

// Start returns a Heat that answers. Dir is an empty private folder for its database,
// and custom is more text for heat.conf. It is killed when the context ends.
func Start(ctx context.Context, python Python, dir, custom string) (*Server, error) {
	address, release, err := reservePort()
	if err != nil {
		return nil, fmt.Errorf("cannot find a port for Heat: %w", err)
	}
	defer release()
	s := &Server{url: "http://" + address.String() + "/v1/admin", ended: make(chan struct{}), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	config, err := configure(dir, custom, s.url, address.Port)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, module string, args ...string) (*os.ProcessState, error) {
		var output child.Tail
		command := python.Command(ctx, dir, slices.Concat([]string{"-c", "from heat.cmd." + module + " import main; main()"}, config, args)...)
		command.Stdout, command.Stderr = &output, &output
		err := child.Run(command, syscall.SIGKILL)
		// Every run ends by killing Heat, and then its log holds no cause.
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("%w: %s", err, cmp.Or(loggedCrash(dir), output.Lines(2)))
		}
		return command.ProcessState, err
	}
	if _, err := run(ctx, "manage", "db_sync"); err != nil {
		return nil, fmt.Errorf("cannot make Heat's database: %w", err)
	}
	running, kill := context.WithCancel(ctx)
	s.kill = kill
	go func() {
		defer close(s.ended)
		state, err := run(running, "all")
		s.peak, s.cause = child.PeakMemory(state), errors.Join(errors.New("the Heat process ended"), err)
	}()
	if err := s.awaitAnswer(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// loggedCrash returns the error that ended Heat. Once its log is open, Python prints that nowhere else.
func loggedCrash(dir string) (cause string) {
	text, _ := os.ReadFile(filepath.Join(dir, "heat.log")) // No log has no cause.
	for line := range strings.Lines(string(text)) {
		if _, rest, found := strings.Cut(line, "Unhandled error: "); found && strings.Contains(line, " CRITICAL ") {
			cause = strings.TrimSpace(rest)
		}
	}
	return cause
}

func (s *Server) awaitAnswer(ctx context.Context) error {
	late := fmt.Errorf("no good answer came from Heat in %s", startTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, late)
	defer cancel()
	for {
		failure := s.call(ctx, http.MethodGet, "/stacks", nil, &struct{}{})
		if failure == nil {
			return nil
		}
		if err := s.pause(ctx, 100*time.Millisecond); errors.Is(err, late) {
			return fmt.Errorf("%w: %w", late, failure)
		} else if err != nil {
			return err
		}
	}
}

// pause waits, and returns an error if Heat or the context ends first.
func (s *Server) pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.ended:
		return s.cause
	case <-time.After(wait):
		return nil
	}
}

// Stop kills Heat, which has nothing to save, and returns the most bytes of memory that it held.
func (s *Server) Stop() int64 {
	s.kill()
	<-s.ended
	return s.peak
}
