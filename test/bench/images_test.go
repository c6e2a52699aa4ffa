//go:build bench

package bench_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

func imageSize() int64 { return int64(sized(1<<30, 32<<20)) }

// server is a process that serves the image at two URLs.
type server struct {
	pid           int
	plain, secure string
}

func largeImage(b *testing.B) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "large.iso")
	must.Succeed(b, isotest.BuiltIn(path))
	file := must.Get(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))(b)
	must.Get(io.CopyN(file, rand.NewChaCha8([32]byte{}), imageSize()-must.Get(file.Stat())(b).Size()))(b)
	must.Succeed(b, file.Sync())
	must.Succeed(b, file.Close())
	return path
}

func startBaseline(b *testing.B, hub *rig.Hub, image string) server {
	b.Helper()
	certificate, text := agenttest.Certificate(b, "127.0.0.1")
	keyPath := filepath.Join(b.TempDir(), "key.pem")
	must.Succeed(b, os.WriteFile(keyPath, append([]byte(text), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))(b)})...), 0o600))
	hub.HTTP.Transport.(*http.Transport).TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(text))
	ports := must.Get(proc.FreePorts(2))(b)
	command := exec.CommandContext(b.Context(), os.Args[0])
	command.Env = []string{fmt.Sprintf("%s=%s 127.0.0.1:%s 127.0.0.1:%s %s", baselineVariable, image, ports[0], ports[1], keyPath)}
	process := must.Get(proc.Start(command))(b)
	b.Cleanup(process.Kill)
	time.Sleep(time.Second)
	return server{process.PID(), "http://127.0.0.1:" + ports[0] + "/a.iso", "https://127.0.0.1:" + ports[1] + "/a.iso"}
}

func addNetworks(b *testing.B, hub *rig.Hub, networks int) {
	b.Helper()
	for i := range networks {
		must.Succeed(b, hub.Add(b.Context(), "default", fmt.Sprintf(`
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata: {name: host-%[1]d, labels: {site: a}}
spec:
  interfaces: [{name: eth0, macAddress: "3c:ec:ef:00:%02[2]x:%02[3]x"}, {name: eth1, macAddress: "3c:ec:ef:01:%02[2]x:%02[3]x"}]
  config:
    interfaces:
    - {name: bond0, type: bond, link-aggregation: {mode: 802.3ad, port: [eth0, eth1]}}
    - {name: bond0.120, type: vlan, vlan: {base-iface: bond0, id: 120}, ipv4: {enabled: true, address: [{ip: 10.1.%[4]d.%[5]d, prefix-length: 16}]}}
    routes: {config: [{destination: 0.0.0.0/0, next-hop-address: 10.1.0.1, next-hop-interface: bond0.120}]}
    dns-resolver: {config: {server: [10.1.0.2]}}`, i, i>>8, i&255, 1+i/200, 1+i%200)))
	}
}

func BenchmarkImageServer(b *testing.B) {
	image := largeImage(b)
	hub := startHub(b, image)
	baseline := startBaseline(b, hub.Hub, image)
	for _, name := range []string{"plain", "static"} {
		spec, suffix := "kernelArguments: [{operation: append, value: nosmt}]", ""
		if name == "static" {
			networks := sized(2000, 20)
			addNetworks(b, hub.Hub, networks)
			spec, suffix = spec+", nmStateConfigLabelSelector: {matchLabels: {site: a}}", fmt.Sprintf(", %d networks", networks)
			time.Sleep(2 * time.Second)
		}
		must.Succeed(b, hub.Add(b.Context(), "default", rig.InfraEnvManifest(name, spec)))
		env := must.Get(rig.Await(b.Context(), hub, client.ObjectKey{Namespace: "default", Name: name}, func(e *v1beta1.InfraEnv) bool { return len(e.Status.Conditions) > 0 }))(b)
		secure, _, _ := strings.Cut(env.Status.DebugInfo.EventsURL, "/records/")
		_, path, _ := strings.Cut(env.Status.ISODownloadURL, "/images/")
		compare(b, hub.HTTP, server{hub.Process.PID(), env.Status.ISODownloadURL, secure + "/images/" + path}, baseline, suffix)
	}
}

func open(b *testing.B, c *http.Client, url, byteRange string) io.ReadCloser {
	b.Helper()
	request := must.Get(http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil))(b)
	if byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	response, err := c.Do(request)
	must.Succeed(b, err)
	return response.Body
}

func drain(b *testing.B, body io.ReadCloser, want int64) {
	b.Helper()
	var got int64
	for buffer := make([]byte, min(want, 1<<20)); got < want; {
		got += int64(must.Get(io.ReadFull(body, buffer))(b))
	}
	if extra := must.Get(io.Copy(io.Discard, body))(b); extra > 0 {
		b.Fatalf("%d bytes too many", extra)
	}
	must.Succeed(b, body.Close())
}

func compare(b *testing.B, c *http.Client, ours, baseline server, suffix string) {
	b.Helper()
	// The two take turns, so that a change in the machine's speed falls on both.
	cpu := func(work func(server)) (float64, float64) {
		var times [2][]time.Duration
		for range sized(9, 1) {
			for i, s := range []server{ours, baseline} {
				before := cpuTime(b, s.pid)
				work(s)
				times[i] = append(times[i], cpuTime(b, s.pid)-before)
			}
		}
		return milliseconds(median(times[0])), milliseconds(median(times[1]))
	}
	downloads, ranges := sized(200, 5), sized(4000, 40)
	held := func(s server) float64 {
		// A hub that has just started is about to give memory back, which would hide what is added.
		settle()
		// The first download loads the code and the image, which is no cost of the others.
		drain(b, open(b, c, s.secure, "bytes=0-1048575"), 1<<20)
		before := memory(b, s.pid, "VmRSS")
		for range downloads {
			body := open(b, c, s.secure, "")
			defer func() { _ = body.Close() }()
		}
		time.Sleep(sized(3*time.Second, 0))
		return memory(b, s.pid, "VmRSS") - before
	}
	row(fmt.Sprintf("Added memory, %d HTTPS downloads open%s", downloads, suffix), held(ours), held(baseline), "MiB", 0, 20)
	a, z := cpu(func(s server) { drain(b, open(b, c, s.plain, ""), imageSize()) })
	row(fmt.Sprintf("CPU, whole ISO of %d MiB over HTTP%s", imageSize()>>20, suffix), a, z, "ms", 1.25, 0)
	a, z = cpu(func(s server) { drain(b, open(b, c, s.secure, ""), imageSize()) })
	row(fmt.Sprintf("CPU, whole ISO of %d MiB over HTTPS%s", imageSize()>>20, suffix), a, z, "ms", 1.1, 0)
	a, z = cpu(func(s server) {
		for i := range ranges {
			from := int64(i) * 7919 % (imageSize() >> 16) << 16
			drain(b, open(b, c, s.plain, fmt.Sprintf("bytes=%d-%d", from, from+65535)), 65536)
		}
	})
	row(fmt.Sprintf("CPU, %d ranges of 64 KiB%s", ranges, suffix), a, z, "ms", 1.5, 0)
}
