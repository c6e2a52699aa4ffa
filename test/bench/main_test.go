//go:build bench

// Package bench_test measures the built program beside baselines taken in the same run.
package bench_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

const baselineVariable = "BENCH_SERVE_FILE"

// TestMain also serves as the baseline's file server, in a process of its own so that its CPU time can be read.
func TestMain(m *testing.M) {
	words := strings.Fields(os.Getenv(baselineVariable))
	if len(words) == 0 {
		os.Exit(m.Run())
	}
	serve := func(address string) *http.Server {
		return &http.Server{Addr: address, ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, words[0]) })}
	}
	go func() { fmt.Println(serve(words[1]).ListenAndServe()) }()
	fmt.Println(serve(words[2]).ListenAndServeTLS(words[3], words[3]))
}

type hub struct {
	*rig.Hub
	cluster *cluster.Cluster
}

// startHub runs "rackwake serve" on a real kube-apiserver, so that its process holds nothing but the hub.
func startHub(b *testing.B, image string) *hub {
	b.Helper()
	c := must.Get(cluster.Start(b.Context(), cluster.Options{}))(b)
	b.Cleanup(c.Stop)
	started := must.Get(rig.Start(b.Context(), rig.Options{
		Program: must.Get(filepath.Abs("../../bin/rackwake"))(b), Dir: b.TempDir(), Kubeconfig: c.KubeconfigPath(), PlainHTTP: true, Args: []string{"--discovery-image", image},
	}))(b)
	b.Cleanup(func() { started.Process.Kill() })
	return &hub{started, c}
}

// cpuTime sums the time that a process's threads have run.
func cpuTime(b *testing.B, pid int) (total time.Duration) {
	b.Helper()
	for _, path := range must.Get(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)))(b) {
		if text, err := os.ReadFile(path); err == nil {
			total += time.Duration(must.Get(strconv.ParseInt(strings.Fields(string(text))[0], 10, 64))(b))
		}
	}
	if total > 0 {
		return total
	}
	// Some kernels keep only ticks, of which there are a hundred a second.
	_, rest, _ := strings.Cut(string(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))(b)), ") ")
	for _, field := range strings.Fields(rest)[11:13] {
		total += time.Duration(must.Get(strconv.ParseInt(field, 10, 64))(b)) * 10 * time.Millisecond
	}
	return total
}

// memory returns a line of a process's status, such as VmRSS, in MiB.
func memory(b *testing.B, pid int, field string) float64 {
	b.Helper()
	match := regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))(b))
	return must.Get(strconv.ParseFloat(string(match[1]), 64))(b) / 1024
}

// sized chooses by -short, which runs every step on so little that its figures mean nothing.
func sized[T int | time.Duration](whole, short T) T {
	if testing.Short() {
		return short
	}
	return whole
}

// settle lets a hub and its API server finish what they have just begun.
func settle() { time.Sleep(sized(5*time.Second, 0)) }
