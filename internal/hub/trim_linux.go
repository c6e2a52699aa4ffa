package hub

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/unix"
)

// trim gives back what only the start needed. Initialising the libraries maps tens
// of megabytes of the program that never run again; a page that does is simply mapped anew.
func trim() {
	debug.FreeOSMemory()
	program, _ := os.Executable()
	maps, _ := os.ReadFile("/proc/self/smaps") // Without either, nothing matches.
	var start, end uintptr
	readOnly := false
	for line := range strings.Lines(string(maps)) {
		fields := strings.Fields(line)
		if !strings.HasSuffix(fields[0], ":") {
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnly = err == nil && fields[1][1] == '-' && strings.HasSuffix(line, " "+program+"\n")
		} else if readOnly && fields[0] == "Anonymous:" && fields[1] == "0" {
			// With no anonymous page, nothing in it differs from the file.
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
