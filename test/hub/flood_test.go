package hub_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// memoryCap is on the hub's data segment. Past it the Go runtime dies.
const memoryCap = 768 << 20

// floodSize is more than one image may have in the queue.
const floodSize = 2000

func TestSlowClientsLargeBodiesAndAFloodAreRefusedWhileHonestHostsInstall(t *testing.T) {
	t.Parallel()
	rounds := 1
	if testenv.Soak() {
		rounds = 4
	}
	// An idle machine can keep up with the flood, so the API server is slow to make Agents until the first refusal.
	var flooding atomic.Bool
	refused, noteRefusal := context.WithCancel(t.Context())
	defer noteRefusal()
	s := siteOn(t, hubBehind(t, rig.Interposer{Write: func(r *http.Request) rig.Fault {
		if flooding.Load() && strings.HasSuffix(r.URL.Path, "/agents") {
			select {
			case <-refused.Done():
			case <-r.Context().Done():
			}
		}
		return rig.NoFault
	}}))
	// The race detector's own tables would be over any such cap.
	if build, _ := debug.ReadBuildInfo(); !slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		must.Succeed(t, unix.Prlimit(s.Process.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	}
	s.profile("os", "None", "")
	env := s.infraEnv("lab", "")
	leaked := s.bootConfig(s.infraEnv("leaked", "").Status.BootArtifacts.DiscoveryIgnitionURL)
	early := s.boot(env, 0)
	address := strings.TrimPrefix(leaked.HubURL, "https://")
	ctx, stop := context.WithTimeout(t.Context(), 10*patience)
	var crowd sync.WaitGroup
	defer crowd.Wait()
	defer stop()

	var answers sync.Map
	count := func(what string) *atomic.Int64 {
		counter, _ := answers.LoadOrStore(what, new(atomic.Int64))
		return counter.(*atomic.Int64)
	}
	// stall sends the start of a request, and notes how the hub ends that.
	stall := func(kind, text string) {
		crowd.Go(func() {
			conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
			if err != nil {
				return
			}
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			stream := conn
			if text != "" {
				config := s.HTTP.Transport.(*http.Transport).TLSClientConfig.Clone()
				config.ServerName = "127.0.0.1"
				stream = tls.Client(conn, config)
				go func() { _, _ = stream.Write([]byte(text)) }()
			}
			line := make([]byte, len("HTTP/1.1 200"))
			n, _ := stream.Read(line)
			count(kind + " " + string(line[:n])).Add(1)
			_ = conn.Close()
		})
	}
	head := func(token string, length int) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: hub\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", wire.RegisterPath, token, length)
	}
	unfinished := head(leaked.Token, 2<<20) + strings.Repeat(" ", 2<<20-1)
	for round := range rounds {
		// These alone would be over the cap if they were all kept.
		for range 500 {
			stall("large", unfinished)
		}
		for range 500 {
			stall("mute", "")
			stall("headers", "GET /health HTTP/1.1\r\nHost: h")
			stall("body", head(leaked.Token, 1000)+"{")
		}
		for range 10 {
			stall("oversized", head(leaked.Token, 1<<30))
			stall("stranger", head("wrong", 1000))
		}
		var flood sync.WaitGroup
		flooding.Store(true)
		for i := range floodSize {
			flood.Go(func() {
				body, _ := json.Marshal(wire.Registration{Protocol: wire.Protocol, HostID: uuid.NewString(), BootID: rand.Text(), SecretHash: wire.HashSecret("x"), Inventory: sim.Inventory("flood", round*floodSize+i)})
				if reply, err := rig.Send(ctx, s.HTTP, http.MethodPost, leaked.HubURL+wire.RegisterPath, bytes.NewReader(body), "Authorization", "Bearer "+leaked.Token); err == nil {
					count(fmt.Sprint("flood ", reply.Status, " ", reply.Header.Get("Retry-After") != "")).Add(1)
					if reply.Status == http.StatusTooManyRequests {
						noteRefusal()
					}
				}
			})
		}
		late := s.boot(env, 1+round)
		if late.install("os"); round == 0 {
			early.install("os")
			early.bootFiles()
		}
		late.firstBoot()
		late.reaches(v1beta1.StateInstalled)
		flood.Wait()
	}
	defer answers.Range(func(what, counter any) bool { t.Log(what, counter.(*atomic.Int64).Load()); return true })
	for _, what := range []string{"large HTTP/1.1 429", "oversized HTTP/1.1 413", "stranger HTTP/1.1 401", "flood 429 true", "body HTTP/1.1 408", "mute ", "headers "} {
		eventually(t, "there is the answer "+what, func() bool { time.Sleep(time.Millisecond); return count(what).Load() > 0 })
	}
	// The timeouts alone would also have ended the stalled ones, only later.
	var dismissed int
	_, metric, _ := strings.Cut(string(s.fetch(s.AdminURL+"/metrics").Body), "\nrackwake_connections_dismissed_total ")
	if _, err := fmt.Sscan(metric, &dismissed); err != nil || dismissed == 0 {
		t.Errorf("%d slow clients were closed to make room: %v", dismissed, err)
	}
	must.Succeed(t, s.Process.Ended())
}
