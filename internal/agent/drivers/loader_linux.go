package drivers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"
)

// Loader loads modules, each at most once. One goroutine may use it at a time.
type Loader struct {
	dir       string
	index     *index
	log       *slog.Logger
	unpacker  *zstd.Decoder
	arguments []string
	// tried holds module files, and seen the devices' aliases.
	tried, seen map[string]bool
}

// NewLoader reads the running kernel's module index.
func NewLoader(log *slog.Logger) (*Loader, error) {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return nil, err
	}
	l := &Loader{dir: "/lib/modules/" + unix.ByteSliceToString(system.Release[:]), log: log, tried: map[string]bool{}, seen: map[string]bool{}}
	var err error
	if l.index, err = readIndex(l.dir); err != nil {
		return nil, fmt.Errorf("the image has no drivers for its kernel: %w", err)
	}
	commandLine, err := os.ReadFile("/proc/cmdline")
	if err != nil {
		return nil, err
	}
	l.arguments = strings.Fields(string(commandLine))
	l.unpacker, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	return l, err
}

// Load loads the modules that answer to a name or an alias. A module that finds
// no hardware is no cause for alarm, so failures are only logged.
func (l *Loader) Load(request string) {
	for _, module := range l.index.modulesFor(request) {
		if slices.Contains(blocked(l.arguments), module) {
			continue
		}
		for _, file := range l.index.files[module] {
			if l.tried[file] {
				continue
			}
			l.tried[file] = true
			if err := l.insert(file); err != nil && !errors.Is(err, unix.EEXIST) && !errors.Is(err, unix.ENODEV) {
				l.log.Warn("cannot load a driver", "module", moduleName(file), "error", err)
			}
		}
	}
}

func (l *Loader) insert(file string) error {
	if _, err := os.Stat("/sys/module/" + moduleName(file) + "/initstate"); err == nil {
		return nil
	}
	image, err := os.ReadFile(filepath.Join(l.dir, file))
	if err == nil && strings.HasSuffix(file, ".zst") {
		image, err = l.unpacker.DecodeAll(image, nil)
	}
	if err != nil {
		return err
	}
	return unix.InitModule(image, parameters(moduleName(file), l.arguments))
}

// Settle loads drivers until no device is new: a controller's driver brings its disks to light.
func (l *Loader) Settle() {
	for news := true; news; {
		news = false
		files, _ := filepath.Glob("/sys/bus/*/devices/*/modalias") // The pattern is valid.
		for _, file := range files {
			data, _ := os.ReadFile(file) // A device may go at any time.
			if alias := strings.TrimSpace(string(data)); alias != "" && !l.seen[alias] {
				l.seen[alias], news = true, true
				l.Load(alias)
			}
		}
	}
}

// Follow loads drivers for devices that appear later, until ctx ends.
func (l *Loader) Follow(ctx context.Context) error {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_KOBJECT_UEVENT)
	if err != nil {
		return err
	}
	events := os.NewFile(uintptr(socket), "device events")
	defer events.Close()
	if err := unix.Bind(socket, &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: 1}); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = events.SetReadDeadline(time.Unix(1, 0)) })()
	l.Settle()
	event := make([]byte, 16<<10)
	for ctx.Err() == nil {
		n, err := events.Read(event)
		if err != nil {
			l.Settle() // Events were lost in a burst.
			continue
		}
		for field := range strings.SplitSeq(string(event[:n]), "\x00") {
			if alias, ok := strings.CutPrefix(field, "MODALIAS="); ok && !l.seen[alias] {
				l.seen[alias] = true
				l.Load(alias)
			}
		}
	}
	return nil
}
