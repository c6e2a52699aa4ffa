package hub_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	// No name resolves, so the browser can reach nothing but the hub.
	ctx, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Tool(t, "chromium")),
		chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience), chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx)
	must.Succeed(t, chromedp.Do(ctx))
	return &browser{t, ctx}
}

func ask[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return must.Get(chromedp.Run(ctx, action))(b.t)
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ask(b, chromedp.Steps(actions...))
}

func (b *browser) sees(texts ...string) {
	b.t.Helper()
	var shown string
	defer func() {
		if b.t.Failed() {
			b.t.Log(shown)
		}
	}()
	eventually(b.t, fmt.Sprint("the page shows ", texts), func() bool {
		shown = ask(b, chromedp.Evaluate[string]("document.body.innerText"))
		return holdsAll(shown, texts)
	})
}

func (b *browser) click(within, text string) {
	b.t.Helper()
	b.do(chromedp.Click(fmt.Sprintf(`//%s//*[self::a or self::button][starts-with(., %q)]`, within, text)))
}

// photograph saves the page, for a person to look at, if RACKWAKE_SCREENSHOTS names a folder.
func (b *browser) photograph(name string) {
	if dir := os.Getenv("RACKWAKE_SCREENSHOTS"); dir != "" {
		must.Succeed(b.t, os.WriteFile(filepath.Join(dir, name+".png"), ask(b, chromedp.FullScreenshot(100)), 0o600))
	}
}

func (s *site) pageLink() (link string) {
	s.t.Helper()
	eventually(s.t, "the link is printed", func() bool {
		link = regexp.MustCompile(`http://\S+#token=\w+`).FindString(s.Process.LogTail())
		return link != ""
	})
	return link
}

func TestBrowserSeesAHostArriveApprovesItAndWatchesItInstall(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), &site{Hub: ownHub(t, rig.Options{}), t: t, namespace: "default"}
	link := s.pageLink()
	b.do(chromedp.Navigate(s.AdminURL), chromedp.SendKeys(chromedp.CSS("input"), "wrong\r"))
	b.sees("That token is not valid")
	b.photograph("sign-in")
	ask(b, chromedp.Evaluate[string](fmt.Sprintf("window.sameLoad = true; location = %q", link)))
	b.click("main", "Make an image")
	b.click("main", "New image")
	b.do(chromedp.SendKeys(chromedp.CSS("dialog input"), "lab\r"))
	b.sees("default/lab", "Download ISO")
	b.photograph("images")
	b.click("nav", "Platform")
	b.sees("There is no HyperConverged")
	s.add(`{apiVersion: hco.kubevirt.io/v1, kind: HyperConverged, metadata: {name: kubevirt-hyperconverged}, spec: {}}`)
	b.sees("default/kubevirt-hyperconverged", "KubeVirt is not available", "CDI is not available")
	s.add(`{apiVersion: osp-director.openstack.org/v1beta1, kind: OpenStackConfigVersion, metadata: {name: n5b7h}, spec: {hash: n5b7h, configGeneratorName: default, ctlplaneExports: "",
  diff: "--- a/vars.yaml\n+++ b/vars.yaml\n@@ -2 +2 @@\n-mtu: 1500\n+mtu: <b>9000</b>\n"}}`)
	b.sees("default/n5b7h", "-mtu: 1500")
	if added := ask(b, chromedp.Evaluate[string](`document.querySelector("pre .good").textContent`)); added != "+mtu: <b>9000</b>" {
		t.Errorf("the diff marks %q as added", added)
	}
	b.photograph("platform")
	b.click("nav", "Fleet")
	b.sees("Boot a machine")
	b.photograph("empty")

	const hostile = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
	env := s.imageOtherThan("lab", "")
	m := s.boot(env, 0, func(i *wire.Inventory) { i.Hostname = "node-1" })
	s.boot(env, 1, func(i *wire.Inventory) { i.Hostname = hostile })
	b.sees("node-1", "known-unbound", hostile, "insufficient-unbound")
	s.profile("os", "None", "")
	b.click("table", "node-1")
	b.sees("Nobody has said what it is for", "target")
	b.click("main", "Bind")
	b.do(chromedp.SetValue(chromedp.CSS("select[name=profile]"), "os"))
	b.click("dialog", "Continue")
	b.click("dialog", "Bind")
	b.sees("It is not approved")
	b.click("main", "Approve")
	b.sees("ERASES", m.inventory.Disks[0].Serial)
	if b.photograph("confirm"); m.agent().Spec.Approved {
		t.Fatal("the host was approved before the confirmation")
	}
	b.click("dialog", "Approve")
	b.sees("Rebooting")
	m.firstBoot()
	b.sees("It is installed", "may write the disk")
	b.photograph("host")
	b.click("nav", "Fleet")
	b.do(chromedp.SendKeys(chromedp.CSS("input[type=search]"), m.inventory.SystemVendor.SerialNumber))
	b.sees("1 to 1 of 1")
	if !ask(b, chromedp.Evaluate[bool]("window.sameLoad === true && !window.ran")) {
		t.Error("the page was reloaded, or a host's name ran as a script")
	}
}

func TestHostsPageWorksWhileTheRecordStoreHangs(t *testing.T) {
	t.Parallel()
	store := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(store.Close)
	b, s := newBrowser(t), siteOn(t, ownHub(t, rig.Options{Args: []string{"--record-store", "s3://records", "--s3-endpoint", store.URL}}))
	s.boot(s.infraEnv("lab", ""), 0, func(i *wire.Inventory) { i.Hostname = "node-1" })
	b.do(chromedp.Navigate(s.pageLink()))
	b.click("table", "node-1")
	b.sees("Nobody has said what it is for", "Approve", "The record store does not answer")
}

func TestThePageOfAnExpectedHostFollowsItsArrivalAndTellsOfAnOutage(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), siteOn(t, ownHub(t, rig.Options{}))
	var down atomic.Bool
	hub := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(s.AdminURL))(t))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "<h1>no upstream</h1>", http.StatusBadGateway)
			return
		}
		hub.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	v := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{v})
	_, token, _ := strings.Cut(s.pageLink(), "#")
	b.do(chromedp.Navigate(proxy.URL + "/#" + token))
	b.click("table", v.name)
	b.sees("expected", "It has not appeared")
	v.run()
	b.sees("Nobody has said what it is for", "Timeline")
	down.Store(true)
	b.sees("The hub does not answer (HTTP 502). This page may be out of date.")
}

func TestTheClusterFilterShowsAClusterThatHasLostItsHosts(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), siteOn(t, ownHub(t, rig.Options{}))
	s.importCluster(realCluster(t))
	m := s.boot(s.infraEnv("lab", ""), 0)
	m.reaches(v1beta1.StateKnownUnbound)
	s.prints(0, "bind --cluster edge "+m.name)
	b.do(chromedp.Navigate(s.pageLink()), chromedp.WaitReady(chromedp.CSS("option[value=edge]")), chromedp.SetValue(chromedp.CSS("select"), "edge"))
	s.prints(0, "unbind --yes "+m.name)
	b.sees("No host matches")
	if shown := ask(b, chromedp.Evaluate[string](`document.querySelector("select").value`)); shown != "edge" {
		t.Errorf("the filter shows %q", shown)
	}
}

func TestPageShowsAndDoesOnlyWhatTheTokenMay(t *testing.T) {
	t.Parallel()
	c := ownCluster(t)
	own := siteOn(t, ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath()}))
	other := siteOn(t, own.Hub)
	mine, theirs := own.boot(own.infraEnv("lab", ""), 0), other.boot(other.infraEnv("lab", ""), 0)
	mine.reaches(v1beta1.StateKnownUnbound)
	rig.Kubectl(t, c.KubeconfigPath(), "", "-n", own.namespace, "create", "serviceaccount", "viewer")
	rig.Kubectl(t, c.KubeconfigPath(), "", "-n", own.namespace, "create", "role", "viewer", "--verb=get,list", "--resource=agents,hyperconvergeds,openstackconfigversions")
	rig.Kubectl(t, c.KubeconfigPath(), "", "-n", own.namespace, "create", "rolebinding", "viewer", "--role=viewer", "--serviceaccount="+own.namespace+":viewer")
	token := "Bearer " + strings.TrimSpace(rig.Kubectl(t, c.KubeconfigPath(), "", "-n", own.namespace, "create", "token", "viewer"))
	ask := func(path, body string, headers ...string) string {
		method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
		reply := must.Get(rig.Send(t.Context(), own.HTTP, method, own.AdminURL+"/api/"+path, strings.NewReader(body), append([]string{"Authorization", token}, headers...)...))(t)
		return fmt.Sprint(reply.Status, " ", string(reply.Body))
	}
	eventually(t, "the viewer sees its host", func() bool { return strings.Contains(ask("hosts", ""), mine.name) })
	if list, images := ask("hosts", ""), ask("images", ""); strings.Contains(list, theirs.name) || images != "200 []\n" {
		t.Errorf("the viewer sees %s and %s", list, images)
	}
	for _, s := range []*site{own, other} {
		s.add(`{apiVersion: hco.kubevirt.io/v1, kind: HyperConverged, metadata: {name: virt}, spec: {}}`)
		s.add(`{apiVersion: osp-director.openstack.org/v1beta1, kind: OpenStackConfigVersion, metadata: {name: first}, spec: {configGeneratorName: cloud, hash: first, diff: "", ctlplaneExports: ""}}`)
	}
	platform := ask("platform", "")
	if must.Contain(t, platform, own.namespace+"/virt", own.namespace+"/first"); strings.Contains(platform, other.namespace+"/") {
		t.Errorf("the viewer sees %s", platform)
	}
	path := "hosts/" + own.namespace + "/" + mine.name
	_, lines, _ := strings.Cut(ask(path, `{"approve":true}`), `"lines":`)
	lines, _, _ = strings.Cut(lines, `,"dangerous"`)
	for _, c := range [][2]string{
		{ask("hosts", "", "Authorization", ""), "401"}, {ask("images", "", "Authorization", "Bearer wrong"), "401"},
		{ask("hosts", "", "Authorization", "Bearer  wrong"), "401"},
		{ask("hosts/"+other.namespace+"/"+theirs.name+"/log", ""), "403"},
		{ask(path, `{"approve":true,"confirmed":`+lines+"}"), "403"},
		{ask(path, `{"approve":true,"confirmed":["something else"]}`), "400"},
		{ask(path, `{"approve":true}`, "Sec-Fetch-Site", "cross-site"), "403"},
	} {
		if !strings.HasPrefix(c[0], c[1]) || mine.agent().Spec.Approved {
			t.Errorf("wanted %s, got %s", c[1], c[0])
		}
	}
	foreign := must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, own.AdminURL, nil))(t)
	foreign.Host = "rebound.example.test"
	response, err := own.HTTP.Do(foreign)
	must.Succeed(t, err)
	if must.Succeed(t, response.Body.Close()); response.StatusCode != http.StatusMisdirectedRequest {
		t.Errorf("a foreign name gives %d", response.StatusCode)
	}
	must.Contain(t, own.fetch(own.AdminURL).Header.Get("Content-Security-Policy"), "default-src 'none'")
}
