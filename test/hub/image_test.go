package hub_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

func (s *site) answers(url string, status int) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint("the URL answers ", status), func() bool { return s.fetch(url, "Range", "bytes=0-").Status == status })
}

func TestImageSuitsBMCsAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	env := s.infraEnv(strings.Repeat("n", 63), "kernelArguments: [{operation: append, value: nosmt}]")
	m := s.boot(env, 0)
	known := m.reaches(v1beta1.StateKnownUnbound)
	url := env.Status.ISODownloadURL
	if len(url) > 200 || !strings.HasSuffix(url, ".iso") || strings.Contains(url, "?") {
		t.Errorf("the URL is %s", url)
	}
	whole, head := s.fetch(url), must.Get(rig.Send(t.Context(), s.HTTP, http.MethodHead, url, nil))(t)
	if head.Header.Get("Content-Length") != strconv.Itoa(len(whole.Body)) || head.Header.Get("Accept-Ranges") != "bytes" || !bytes.Contains(whole.Body, []byte("quiet nosmt\n#")) {
		t.Errorf("HEAD gives %v for %d bytes", head.Header, len(whole.Body))
	}
	s.Process.Kill()
	must.Succeed(t, s.Resume(t.Context()))
	random := rand.New(rand.NewPCG(7, 7))
	for range 100 {
		from := random.IntN(len(whole.Body))
		to := from + random.IntN(len(whole.Body)-from)
		part := s.fetch(url, "Range", fmt.Sprintf("bytes=%d-%d", from, to), "If-Range", whole.Header.Get("Last-Modified"))
		if part.Status != http.StatusPartialContent || !bytes.Equal(part.Body, whole.Body[from:to+1]) {
			t.Fatalf("bytes %d to %d give status %d, or other bytes", from, to, part.Status)
		}
	}
	if several := s.fetch(url, "Range", "bytes=32768-32773,40000-140000"); !bytes.Contains(several.Body, whole.Body[40000:140001]) {
		t.Error("a request for two ranges lacks the second")
	}
	if beyond := s.fetch(url, "Range", "bytes=999999999-"); beyond.Status != http.StatusRequestedRangeNotSatisfiable {
		t.Errorf("a range past the end gives %d", beyond.Status)
	}
	if after := s.imageOtherThan(env.Name, ""); after.ResourceVersion != env.ResourceVersion || m.agent().ResourceVersion != known.ResourceVersion {
		t.Errorf("a restart changed an object: %+v", after.Status)
	}
	s.profile("os", "None", "")
	m.install("os")
	m.bootFiles()
	must.Succeed(t, s.Stop())
	if log := s.Process.LogTail(); strings.Contains(log, strings.Split(url, "/")[4]) {
		t.Errorf("the log holds a token:\n%s", log)
	}
}

func TestURLChangesExactlyWhenTheBytesDo(t *testing.T) {
	s := newSite(t)
	_, ca := agenttest.Certificate(t, "example.test")
	plain := s.infraEnv("lab", "")
	first := s.fetch(plain.Status.ISODownloadURL).Body
	for field, value := range map[string]string{
		"proxy": "{httpProxy: 'http://192.0.2.1:3128'}", "additionalNTPSources": "[192.0.2.2]", "sshAuthorizedKey": sshKey, "additionalTrustBundle": strconv.Quote(ca),
		"ignitionConfigOverride": `'{"ignition":{"version":"3.5.0"},"storage":{"files":[{"path":"/etc/a"}]}}'`, "kernelArguments": "[{operation: append, value: a=b}]",
	} {
		s.edit(plain, "spec: {%s: %s}", field, value)
		changed := s.imageOtherThan("lab", plain.Status.ISODownloadURL).Status
		if bytes.Equal(s.fetch(changed.ISODownloadURL).Body, first) || changed.BootArtifacts.Initrd == plain.Status.BootArtifacts.Initrd {
			t.Errorf("%s changed the URL alone, or left the initrd's", field)
		}
		if !bytes.Equal(s.fetch(plain.Status.ISODownloadURL).Body, first) {
			t.Errorf("%s changed what the old URL serves", field)
		}
		s.edit(plain, "spec: {%s: null}", field)
		if cleared := s.imageOtherThan("lab", changed.ISODownloadURL); cleared.Status.ISODownloadURL != plain.Status.ISODownloadURL {
			t.Errorf("clearing %s did not bring the first image back", field)
		}
	}
	s.edit(plain, "spec: {agentLabels: {a: b}, imageType: full-iso, ipxeScriptType: BootOrderControl}")
	after := await(s, "lab", func(e *v1beta1.InfraEnv) bool {
		return strings.HasSuffix(e.Status.BootArtifacts.IPXEScript, "boot-order.ipxe")
	})
	if after.Status.ISODownloadURL != plain.Status.ISODownloadURL {
		t.Error("fields that are not in the image changed its URL")
	}
}

func (s *site) storedImages() int {
	s.t.Helper()
	var secrets corev1.SecretList
	must.Succeed(s.t, s.List(s.t.Context(), &secrets, client.InNamespace(s.namespace), client.HasLabels{overlay.PlaceLabel}))
	return len(secrets.Items)
}

func TestTwentyReplacedImagesAreKeptAndOneInUseComesFirst(t *testing.T) {
	s := newSite(t)
	mounted := s.infraEnv("lab", "")
	s.answers(mounted.Status.ISODownloadURL, http.StatusPartialContent)
	urls := []string{mounted.Status.ISODownloadURL}
	for i := range overlay.MaxReplaced + 2 {
		s.edit(mounted, "spec: {kernelArguments: [{operation: append, value: n=%d}]}", i)
		urls = append(urls, s.imageOtherThan("lab", urls[i]).Status.ISODownloadURL)
	}
	eventually(t, "the surplus is gone", func() bool { return s.storedImages() == overlay.MaxReplaced+1 })
	s.answers(urls[1], http.StatusGone)
	s.answers(urls[0], http.StatusPartialContent)
}

func TestNewIDAndDeletionRevokeURLsButNotHosts(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	m := s.boot(env, 0)
	register := func(config wire.BootConfig) int {
		return must.Get(rig.Send(t.Context(), s.HTTP, http.MethodPost, config.HubURL+wire.RegisterPath, strings.NewReader("{}"), "Authorization", "Bearer "+config.Token))(t).Status
	}
	if status := register(m.config); status != http.StatusBadRequest {
		t.Fatalf("a live token with no host gives %d", status)
	}
	s.edit(env, "metadata: {annotations: {rackwake.dev/id: second}}")
	renewed := s.imageOtherThan("lab", env.Status.ISODownloadURL)
	s.answers(env.Status.ISODownloadURL, http.StatusGone)
	s.answers(strings.Replace(renewed.Status.ISODownloadURL, "/images/A", "/images/B", 1), http.StatusNotFound)
	if status := register(m.config); status != http.StatusUnauthorized {
		t.Errorf("a revoked token gives %d", status)
	}
	s.profile("os", "None", "")
	m.install("os")
	installing := m.reachesStage(wire.StageRebooting)
	idle := s.boot(renewed, 1).agent()

	s.remove(env)
	s.answers(renewed.Status.ISODownloadURL, http.StatusGone)
	s.imageSays("lab", "False", "waits for 1 Agents", installing.Name)
	s.awaitGone(idle)
	m.firstBoot()
	s.awaitGone(env)
	s.awaitGone(installing)
	if again := s.infraEnv("lab", ""); again.Status.ISODownloadURL == env.Status.ISODownloadURL || s.storedImages() != 1 {
		t.Error("a new InfraEnv of the same name revived an old URL, or old images remain")
	}
}

func TestBadInfraEnvWithdrawsEveryURLAndNamesTheCause(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	for _, c := range []struct{ field, value, says string }{
		{"sshAuthorizedKey", "ssh-rsa nonsense", "spec.sshAuthorizedKey"},
		{"pullSecretRef", "{name: absent}", "/absent does not exist; create it"},
		{"mirrorRegistryRef", "{name: absent, namespace: " + s.namespace + "}", "ConfigMap " + s.namespace + "/absent does not exist"},
		{"kernelArguments", "[{operation: append, value: " + strings.Repeat("a", 2000) + "}]", "take 2000 bytes and the image has room for"},
		{"agentLabels", "{'a b': c}", "spec.agentLabels"},
		{"nmStateConfigLabelSelector", "{matchExpressions: [{key: a, operator: Near}]}", "spec.nmStateConfigLabelSelector"},
		{"ignitionConfigOverride", `'{"ignition":{"version":"3.2.0"},"storage":{"disks":[{}]}}'`, "spec.ignitionConfigOverride"},
	} {
		s.edit(env, "spec: {%s: %s}", c.field, c.value)
		status := s.imageSays("lab", "False/ImageCreationError", c.says).Status
		if status.ISODownloadURL != "" || status.CreatedTime != nil || status.BootArtifacts != (v1beta1.BootArtifacts{}) || len(status.AgentLabelSelector.MatchLabels) != 1 {
			t.Errorf("%s leaves %+v", c.field, status)
		}
		s.edit(env, "spec: {%s: null}", c.field)
		s.imageSays("lab", "True/InfraEnvAvailable")
	}
	s.add(rig.InfraEnvManifest("arm", "cpuArchitecture: arm64"))
	s.imageSays("arm", "False", "rackwake image build --arch aarch64")
	must.Contain(t, fmt.Sprint(s.Edit(t.Context(), env, "spec: {cpuArchitecture: s390x}")), "cpuArchitecture")
	must.Contain(t, string(s.fetch(env.Status.DebugInfo.EventsURL).Body), `"severity": "warning"`, "spec.sshAuthorizedKey")
}

func TestInfraEnvWaitsForItsCluster(t *testing.T) {
	s := newSite(t)
	s.add(rig.InfraEnvManifest("lab", "clusterRef: {name: edge}"))
	s.imageSays("lab", "Unknown/MissingClusterDeployment", "ClusterDeployment "+s.namespace+"/edge does not exist")
	parts := strings.Split(rig.ClusterManifests("edge", nil), "---")
	s.add(parts[1])
	s.imageSays("lab", "Unknown/MissingClusterDeployment", "AgentClusterInstall")
	s.add(parts[2])
	s.boot(s.imageOtherThan("lab", ""), 0).says(v1beta1.ConditionBound, "True", "/edge")
}

func TestBuiltInImageSaysWhatItCannotApply(t *testing.T) {
	s := newSite(t)
	s.add(`{apiVersion: v1, kind: Secret, metadata: {name: pull}, stringData: {.dockerconfigjson: '{"auths":{"r":{"auth":"YTpi"}}}'}}`)
	env := s.infraEnv("lab", `pullSecretRef: {name: pull}, ignitionConfigOverride: '{"ignition":{"version":"3.1.0"},"systemd":{"units":[{"name":"x.service"}]},`+
		`"storage":{"files":[{"path":"/etc/mine","contents":{"source":"data:,hello"}}]}}'`)
	s.imageSays("lab", "True", "cannot apply", "systemd")
	config := s.fetch(env.Status.BootArtifacts.DiscoveryIgnitionURL).Body
	if mine := must.Get(ignition.FileIn(config, "/etc/mine"))(t); string(mine) != "hello" || bytes.Contains(config, []byte(".docker")) {
		t.Errorf("the config is %s", config)
	}
	eventually(t, "there is a warning", func() bool {
		var events eventsv1.EventList
		must.Succeed(t, s.List(t.Context(), &events, client.InNamespace(s.namespace)))
		return len(events.Items) == 1 && events.Items[0].Type == "Warning" && strings.Contains(events.Items[0].Note, "systemd")
	})
}

func TestNetworkBootSendsAnInstalledHostToItsDisk(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "ipxeScriptType: BootOrderControl, kernelArguments: [{operation: append, value: 'ds=a;b'}]")
	files := env.Status.BootArtifacts
	initrd := s.fetch(files.Initrd).Body
	if !bytes.Equal(s.fetch(files.Kernel).Body, isotest.Kernel) || !bytes.HasPrefix(initrd, append(bytes.Clone(isotest.Initrd), 0, 0, 0, 0x1f, 0x8b)) || len(initrd)%4 != 0 {
		t.Error("the kernel is not the base's, or the overlay does not follow the initrd at a multiple of four")
	}
	must.Contain(t, string(s.fetch(files.IPXEScript).Body), "#!ipxe\nchain "+files.IPXEScript+"?mac=${net0/mac}\n")
	m := s.boot(env, 0)
	asked := files.IPXEScript + "?mac=" + strings.ToUpper(strings.ReplaceAll(m.inventory.Interfaces[0].MACAddress, ":", "-"))
	must.Contain(t, string(s.fetch(asked).Body), "initrd --name initrd "+files.Initrd+"\nkernel "+files.Kernel+" initrd=initrd ", " ds=a;b\nboot\n")
	s.profile("os", "None", "")
	m.install("os")
	m.reachesStage(wire.StageRebooting)
	s.answers(asked, http.StatusNotFound)
	s.answers(files.IPXEScript+"?mac=nonsense", http.StatusBadRequest)
	plain, _, _ := strings.Cut(files.Kernel, "/boot/")
	if reply := must.Get(rig.Send(t.Context(), s.HTTP, http.MethodPost, plain+wire.RegisterPath, nil))(t); !strings.HasPrefix(plain, "http://") || reply.Status != http.StatusNotFound {
		t.Errorf("%s answers the agent protocol with %d", plain, reply.Status)
	}
}

func networkManifest(name, labels, mac, address string) string {
	return fmt.Sprintf(`
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata: {name: %s, labels: {%s}}
spec:
  interfaces: [{name: eth0, macAddress: %q}]
  config:
    interfaces: [{name: eth0, type: ethernet, ipv4: {enabled: true, address: [{ip: %s, prefix-length: 16}]}}]
    routes: {config: [{destination: 0.0.0.0/0, next-hop-address: 10.9.0.1, next-hop-interface: eth0}]}
`, name, labels, mac, address)
}

func TestNetworksFollowTheSelectorIntoTheImageAndTheInstalledSystem(t *testing.T) {
	s := newSite(t)
	everything := s.infraEnv("everything", "nmStateConfigLabelSelector: {}")
	plain := s.infraEnv("lab", "nmStateConfigLabelSelector: {matchExpressions: [{key: rack, operator: In, values: [r1]}]}")
	m := s.boot(plain, 0)
	mac := strings.ToUpper(m.inventory.Interfaces[0].MACAddress)
	siteOn(t, s.Hub).add(networkManifest("foreign", "rack: r1", mac, "10.9.0.66"))
	s.add(networkManifest("one", "rack: r1", mac, "10.9.0.7"))
	static := s.imageOtherThan("lab", plain.Status.ISODownloadURL)
	if files := string(s.fetch(static.Status.DebugInfo.StaticNetworkDownloadURL).Body); !strings.Contains(files, "10.9.0.7/16") || strings.Contains(files, "10.9.0.66") {
		t.Errorf("the image has %s", files)
	}
	second := &v1beta1.NMStateConfig{}
	for _, c := range []struct{ mac, address, says string }{
		{"02:00:00:00:00:02", "10.9.0.7", "10.9.0.7"},
		{"02:00:00:00:00:02", "10.8.0.7", "next-hop-address"},
	} {
		s.add(networkManifest("two", "rack: r1", c.mac, c.address))
		s.imageSays("lab", "False/ImageCreationError", "NMStateConfig two", c.says)
		must.Succeed(t, s.Get(t.Context(), s.key("two"), second))
		s.remove(second)
		s.imageSays("lab", "True")
	}
	s.profile("os", "None", "")
	m.install("os")
	must.Contain(t, string(m.bootFiles()["network-config"]), "10.9.0.7/16", strings.ToLower(mac))

	must.Succeed(t, s.Get(t.Context(), s.key("one"), second))
	s.edit(second, "metadata: {labels: {rack: r2}}")
	if after := s.imageOtherThan("lab", static.Status.ISODownloadURL).Status; after.ISODownloadURL != plain.Status.ISODownloadURL || after.DebugInfo.StaticNetworkDownloadURL != "" {
		t.Error("the last network stayed in the image")
	}
	time.Sleep(time.Second)
	if s.imageOtherThan("everything", "").ResourceVersion != everything.ResourceVersion {
		t.Error("an empty selector matched something")
	}
}
