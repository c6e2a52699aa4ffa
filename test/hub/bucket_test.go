package hub_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/lab/proc"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

// startS3 runs SeaweedFS with the bucket "records", and returns its URL.
func startS3(t *testing.T) (string, *minio.Client) {
	t.Helper()
	dir, ports := t.TempDir(), must.Get(proc.FreePorts(8))(t)
	users := filepath.Join(dir, "users.json")
	must.Succeed(t, os.WriteFile(users, []byte(`{"identities":[{"name":"hub","credentials":[{"accessKey":"hub","secretKey":"secret"}],"actions":["Admin"]}]}`), 0o600))
	args := []string{"-logdir", dir, "server", "-dir", dir, "-ip", "127.0.0.1", "-ip.bind", "127.0.0.1", "-s3", "-s3.config", users, "-s3.port.iceberg", "0", "-filer.localSocket", dir + "/filer", "-s3.localSocket", dir + "/s3", "-master.telemetry=false", "-master.volumeSizeLimitMB", "16", "-volume.max", "20"}
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port", ports[2*i], "-"+part+".port.grpc", ports[2*i+1])
	}
	command := exec.Command(testenv.Tool(t, "weed"), args...)
	command.Dir, command.Env = dir, []string{"HOME=" + dir}
	server := must.Get(proc.StartLogged(command, filepath.Join(dir, "log")))(t)
	t.Cleanup(server.Kill)
	admin := must.Get(minio.New("127.0.0.1:"+ports[0], &minio.Options{Creds: credentials.NewStaticV4("hub", "secret", ""), MaxRetries: 1}))(t)
	eventually(t, "the bucket can be written", func() bool {
		must.Succeed(t, server.Ended())
		_ = admin.MakeBucket(t.Context(), "records", minio.MakeBucketOptions{})
		_, err := admin.PutObject(t.Context(), "records", "probe", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		return err == nil
	})
	return admin.EndpointURL().String(), admin
}

func TestReplicasShareOneTimelineAndLogThroughS3(t *testing.T) {
	endpoint, admin := startS3(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "hub\n")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret\r\n")
	// The store is so slow with the log that the host reboots first.
	rebooted, relay := make(chan struct{}), httputil.NewSingleHostReverseProxy(must.Get(url.Parse(endpoint))(t))
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".log") {
			select {
			case <-rebooted:
			case <-t.Context().Done():
			}
		}
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(slow.Close)
	replicas := startReplicas(t, ownCluster(t), "--record-store", "s3://records/site/a", "--s3-endpoint", slow.URL)
	s := siteOn(t, replicas[0].Hub)
	s.profile("os", "None", "")
	m := s.boot(s.sharedInfraEnv(replicas...), 0)
	m.install("os")
	m.bootFiles()
	close(rebooted)
	links := m.await(func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.LogsURL != "" }).Status.DebugInfo
	for _, r := range replicas {
		must.Contain(t, string(s.fetch(r.direct(links.LogsURL)).Body), "the disk is written")
	}

	// What happens while nobody leads is told by the next leader, and nothing twice.
	leader, follower := awaitLeader(t, replicas)
	leader.Process.Kill()
	m.firstBoot()
	var timeline string
	eventually(t, "the timeline is whole", func() bool {
		timeline = string(s.fetch(follower.direct(links.EventsURL)).Body)
		return strings.Contains(timeline, `"Installed"`)
	})
	for _, name := range []string{"Registered", "Approved", "WritingDisk", "Installed"} {
		if count := strings.Count(timeline, fmt.Sprintf("%q", name)); count != 1 {
			t.Errorf("%s is told %d times in %s", name, count, timeline)
		}
	}
	var names string
	for object := range admin.ListObjects(t.Context(), "records", minio.ListObjectsOptions{Prefix: "site/a/"}) {
		names += object.Key + " "
	}
	must.Contain(t, names, ".log ", ".jsonl ")

	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	must.Succeed(t, leader.Resume(t.Context()))
	eventually(t, "the wrong key is named", func() bool { return holdsAll(leader.Process.LogTail(), []string{"cannot be kept", "signature"}) })
	eventually(t, "a reader is sent to the hub's log", func() bool {
		return strings.Contains(string(s.fetch(leader.direct(links.EventsURL)).Body), "its log says why")
	})
	must.Contain(t, leader.Process.LogTail(), "cannot read a timeline")
}
