//go:build vm

package packages_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/lab/guest"
	"github.com/rackwake/rackwake/internal/lab/netns"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/lab/qemu"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/test/rig"
)

// debian is a guest that runs a test's shell commands as root. It has no SSH server, so it fetches them.
type debian struct {
	t       *testing.T
	ctx     context.Context
	machine qemu.Config
	vm      *qemu.VM
	scripts chan string
	results chan result
}

type result struct{ status, output string }

const fetching = "waiting for scripts"

const fetchScripts = `write_files:
- path: /var/lib/cloud/scripts/per-boot/fetch
  permissions: "0700"
  content: |
    #!/bin/sh
    echo ` + fetching + ` >/dev/ttyS0
    while curl -fsS -o /run/script %[1]s; do
      sh -e /run/script >/run/output 2>&1 </dev/null
      curl -fsS --data-binary @/run/output "%[1]s?status=$?"
    done
`

// bootDebian forwards the namespace's ports of those numbers to the guest.
func bootDebian(t *testing.T, variant guest.Variant, ports ...int) *debian {
	t.Helper()
	if !testenv.Soak() {
		t.Skip(`an emulated hub is slow; "make soak" runs this`)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
	t.Cleanup(cancel)
	d := &debian{t: t, ctx: ctx, scripts: make(chan string), results: make(chan result, 1)}
	url := "http://" + netns.HostAddress + ":" + must.Get(rig.ServeGuests(ctx, d))(t) + "/"
	dir, network := t.TempDir(), "user,ipv6=off"
	for _, port := range ports {
		network += fmt.Sprintf(",hostfwd=tcp::%d-:%[1]d", port)
	}
	disks := must.Get(must.Get(guest.Cached(variant))(t).Disks(ctx, dir, 8<<30, "hub", fmt.Sprintf(fetchScripts, url)))(t)
	d.machine = qemu.Config{Dir: dir, MemoryMiB: 3072, CPUs: 2, Disks: disks, NICs: []qemu.NIC{{Netdev: network}}}
	d.powerOn()
	return d
}

func (d *debian) powerOn() {
	d.t.Helper()
	d.vm = must.Get(qemu.Start(d.ctx, d.machine))(d.t)
	d.t.Cleanup(d.vm.Stop)
	must.Succeed(d.t, d.vm.WaitFor(d.ctx, fetching))
}

func (d *debian) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		output, _ := io.ReadAll(r.Body) // Part of it still helps.
		d.results <- result{r.URL.Query().Get("status"), string(output)}
		return
	}
	select {
	case script := <-d.scripts:
		_, _ = io.WriteString(w, script)
	case <-r.Context().Done():
	}
}

// sh returns what a script printed. Every command of it must succeed.
func (d *debian) sh(script string) string {
	d.t.Helper()
	for scripts := d.scripts; ; {
		select {
		case scripts <- script:
			scripts = nil
		case r := <-d.results:
			if r.status != "0" {
				d.t.Fatalf("%s\nended with %s:\n%s", script, r.status, r.output)
			}
			return strings.TrimSpace(r.output)
		case <-d.ctx.Done():
			d.t.Fatalf("%s\ndid not end. The console ends:\n%s", script, proc.Tail(d.vm.Console(), 40))
		}
	}
}

// prints is sh for a script whose output must hold some texts.
func (d *debian) prints(script string, texts ...string) {
	d.t.Helper()
	must.Contain(d.t, d.sh(script), texts...)
}

// fetch copies a file into the guest.
func (d *debian) fetch(path, to string) {
	d.t.Helper()
	d.sh("mkdir -p " + filepath.Dir(to) + "; curl -fsS -o " + to + " " + must.Get(rig.ServeFile(d.ctx, path))(d.t))
}
