package guest

import (
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/rackwake/rackwake/internal/lab/qemu"
)

// ReportPrefix begins the line that a guest prints once in each boot.
const ReportPrefix = "guest report: "

var reportLine = regexp.MustCompile(ReportPrefix + `hostname=(\S+) firmware=(\S+) root-bytes=(\d+) addresses:(.*)\n`)

// Report is what a guest says of itself once its network is up and its root
// has grown, and before cloud-init runs the user's commands.
type Report struct {
	Hostname string
	Firmware qemu.Firmware
	// RootBytes is the size of the root file system.
	RootBytes int64
	// Addresses holds each interface's addresses, without loopback and link-local ones.
	Addresses map[string][]netip.Prefix
}

// WaitForReport returns the first report on the machine's console.
func WaitForReport(ctx context.Context, vm *qemu.VM) (Report, error) {
	match, err := vm.WaitForMatch(ctx, reportLine)
	if err != nil {
		return Report{}, err
	}
	report := Report{Hostname: match[1], Firmware: qemu.Firmware(match[2]), Addresses: map[string][]netip.Prefix{}}
	if report.RootBytes, err = strconv.ParseInt(match[3], 10, 64); err != nil {
		return Report{}, fmt.Errorf("read %q: %w", match[0], err)
	}
	for field := range strings.FieldsSeq(match[4]) {
		link, text, _ := strings.Cut(field, "=")
		address, err := netip.ParsePrefix(text)
		if err != nil {
			return Report{}, fmt.Errorf("read %q: %w", match[0], err)
		}
		report.Addresses[link] = append(report.Addresses[link], address)
	}
	return report, nil
}
