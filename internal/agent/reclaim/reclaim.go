//go:build linux

// Package reclaim returns an installed host to discovery without a BMC, by kexec.
package reclaim

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/backoff"
	"github.com/rackwake/rackwake/internal/agent/hubclient"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	// maxFileBytes is the most that the kernel loads.
	maxFileBytes    = 2 << 30
	downloadTimeout = 10 * time.Minute
	downloadTries   = 4
	// hostPIDNamespace has the same number on every Linux system.
	hostPIDNamespace = "pid:[4026531836]"
)

// Run loads the discovery system that a wire.Reclaim names, and starts it. It
// returns only on failure, and the running system is then as it was.
func Run(ctx context.Context, orders string, out io.Writer) error {
	var r wire.Reclaim
	if json.Unmarshal([]byte(orders), &r) != nil || r.Kernel.URL == "" || r.Initrd.URL == "" {
		return fmt.Errorf("$%s must be JSON that names a kernel and an initrd", wire.ReclaimVariable)
	}
	if own, _ := os.Readlink("/proc/self/ns/pid"); own != hostPIDNamespace {
		return errors.New("only a process of the host can start another kernel; give the Pod hostPID: true")
	}
	client := hubclient.OutsideClient(r.Proxy, time.Now, r.HubCA)
	defer client.CloseIdleConnections()
	kernel, err := download(ctx, client, "kernel", r.Kernel)
	if err != nil {
		return err
	}
	defer kernel.Close()
	initrd, err := download(ctx, client, "initrd", r.Initrd)
	if err != nil {
		return err
	}
	defer initrd.Close()
	if err := unix.KexecFileLoad(int(kernel.Fd()), int(initrd.Fd()), r.Arguments, 0); err != nil {
		return fmt.Errorf("the kernel will not load the discovery system: %w; %s", err, remedy(err))
	}
	fmt.Fprintln(out, "Starting the discovery system")
	unix.Sync()
	err = unix.Reboot(unix.LINUX_REBOOT_CMD_KEXEC)
	// A later reboot must not find it loaded.
	return errors.Join(fmt.Errorf("the discovery system did not start: %w", err), unix.KexecFileLoad(0, 0, "", unix.KEXEC_FILE_UNLOAD))
}

func remedy(err error) string {
	const byHand = "boot the host from the discovery image instead"
	switch {
	case errors.Is(err, unix.EPERM):
		return "the Pod is not privileged, kexec is switched off, or Secure Boot does not trust this kernel; " + byHand
	case errors.Is(err, unix.EKEYREJECTED), errors.Is(err, unix.ENOKEY):
		return "Secure Boot does not trust this kernel; " + byHand
	case errors.Is(err, unix.ENOSYS):
		return "this system's kernel has no kexec_file_load; " + byHand
	case errors.Is(err, unix.ENOEXEC):
		return "check that the InfraEnv's architecture is the host's"
	}
	return byHand
}

// download returns a file in memory, so that no disk need have room. Its errors name no URL.
func download(ctx context.Context, client *http.Client, name string, source wire.OSImage) (*os.File, error) {
	if source.SHA256 == "" && !strings.HasPrefix(source.URL, "https://") {
		return nil, fmt.Errorf("the %s needs a digest or an https URL", name)
	}
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	delays := backoff.Backoff{First: 500 * time.Millisecond, Max: 10 * time.Second}
	for try := 1; ; try++ {
		again, err := fetch(ctx, client, source, file)
		if err == nil {
			// The kernel refuses a file that may be open for writing.
			return os.Open(fmt.Sprint("/proc/self/fd/", fd))
		}
		if !again || try == downloadTries || backoff.Sleep(ctx, delays.Next()) != nil {
			return nil, fmt.Errorf("cannot download the discovery system's %s: %w", name, err)
		}
	}
}

func fetch(ctx context.Context, client *http.Client, source wire.OSImage, file *os.File) (again bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.URL, nil)
	if err != nil {
		return false, errors.New("its URL is not valid")
	}
	// The bytes must arrive as they are, even if they look compressed.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return true, failure.Err
	} else if err != nil {
		return true, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.StatusCode >= 500, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	digest := sha256.New()
	size, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(file, 0), digest), io.LimitReader(response.Body, maxFileBytes))
	switch got := hex.EncodeToString(digest.Sum(nil)); {
	case err != nil:
		return true, err
	case size == maxFileBytes:
		return false, errors.New("it is too large for kexec")
	case source.SHA256 != "" && !strings.EqualFold(got, source.SHA256):
		return false, fmt.Errorf("its SHA-256 is %s, not %s", got, source.SHA256)
	}
	return false, file.Truncate(size)
}
