package hub_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/hubclient"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// speaker is one boot of a host whose messages the test chooses.
type speaker struct {
	*hubclient.Client
	site         *site
	url, secret  string
	registration wire.Registration
	host         wire.Registered
}

func (s *site) speaker(config wire.BootConfig, inventory wire.Inventory) *speaker {
	s.t.Helper()
	p := &speaker{site: s, url: config.HubURL, secret: rand.Text()}
	p.Client = must.Get(hubclient.New(config, p.secret))(s.t)
	s.t.Cleanup(p.Close)
	p.registration = wire.Registration{
		Protocol: wire.Protocol, HostID: uuid.NewMD5(uuid.Nil, []byte(inventory.SystemVendor.UUID)).String(), BootID: rand.Text(),
		SecretHash: wire.HashSecret(p.secret), Clock: time.Now(), Inventory: inventory,
	}
	return p
}

func (p *speaker) register() (_ *machine, err error) {
	p.host, err = p.Register(p.site.t.Context(), p.registration)
	return &machine{site: p.site, name: p.host.Name, inventory: p.registration.Inventory}, err
}

// registerAsAgentsDo tries again after a 503, which a controller's write at the same moment can cause.
func (p *speaker) registerAsAgentsDo() {
	p.site.t.Helper()
	var err error
	eventually(p.site.t, "the hub takes or refuses the host", func() bool {
		_, err = p.register()
		refusal, refused := errors.AsType[*hubclient.Refusal](err)
		return !refused || refusal.Status != http.StatusServiceUnavailable
	})
	must.Succeed(p.site.t, err)
}

func (p *speaker) send(method string, to wire.Registered, action wire.Action, bearer string, body io.Reader) rig.Reply {
	p.site.t.Helper()
	return must.Get(rig.Send(p.site.t.Context(), p.site.HTTP, method, p.url+wire.HostPath(to.Namespace, to.Name, action), body, "Authorization", "Bearer "+bearer))(p.site.t)
}

func (p *speaker) offer() *wire.Offer {
	p.site.t.Helper()
	var desired wire.Desired
	eventually(p.site.t, "there is an offer", func() bool {
		desired = must.Get(p.Desired(p.site.t.Context(), p.host, ""))(p.site.t)
		return desired.Install != nil
	})
	return desired.Install
}

var hostRoutes = map[wire.Action]string{
	wire.ActionDesired: http.MethodGet, wire.ActionInventory: http.MethodPut, wire.ActionClaim: http.MethodPost, wire.ActionProgress: http.MethodPost,
	wire.ActionLogs: http.MethodPut, wire.ActionEndpoint: http.MethodGet, wire.ActionEndpointResult: http.MethodPost,
	wire.ActionEraseClaim: http.MethodPost, wire.ActionEraseResult: http.MethodPost,
}

func TestAClockIsJudgedByTheBootsLastRegistration(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	p := s.speaker(s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL), sim.Inventory(s.namespace, 0))
	p.registration.Clock = time.Now().Add(-100 * time.Hour)
	m := must.Get(p.register())(t)
	m.install("os")
	m.says(v1beta1.ConditionValidated, "False", "4 days behind")
	p.registration.Clock = time.Now()
	must.Get(p.register())(t)
	p.offer()
}

func TestACredentialOpensOnlyItsOwnHost(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	config := s.bootConfig(env.Status.BootArtifacts.DiscoveryIgnitionURL)
	one, other := s.speaker(config, sim.Inventory(s.namespace, 0)), s.speaker(config, sim.Inventory(s.namespace, 1))
	earlierBoot := s.speaker(config, one.registration.Inventory)
	must.Get(earlierBoot.register())(t)
	m := must.Get(one.register())(t)
	must.Get(other.register())(t)
	download := strings.Split(env.Status.ISODownloadURL, "/")[4]
	for action, method := range hostRoutes {
		for _, bearer := range []string{"", other.secret, earlierBoot.secret, config.Token, download, wire.HashSecret(one.secret)} {
			if reply := one.send(method, one.host, action, bearer, strings.NewReader("{}")); reply.Status != http.StatusUnauthorized {
				t.Errorf("%s answers %d to a stranger", action, reply.Status)
			}
		}
	}
	one.send(http.MethodPut, one.host, wire.ActionLogs, one.secret, strings.NewReader("first\r\n\x1b[2Jsecond\n"))
	links := m.await(func(a *v1beta1.Agent) bool { return a.Status.DebugInfo.LogsURL != "" }).Status.DebugInfo
	if log := string(s.fetch(links.LogsURL).Body); !strings.HasPrefix(log, "first\n") || !strings.Contains(log, "second") || strings.Contains(log, "\x1b") {
		t.Errorf("the log is %q", log)
	}
	logToken := strings.Split(links.LogsURL, "/")[7]
	for _, wrong := range []string{config.Token, download, strings.Split(links.EventsURL, "/")[7]} {
		s.answers(strings.Replace(links.LogsURL, logToken, wrong, 1), http.StatusNotFound)
	}
	s.answers(strings.Replace(links.EventsURL, one.host.Name, other.host.Name, 1), http.StatusNotFound)
	s.answers(strings.Replace(env.Status.ISODownloadURL, download, config.Token, 1), http.StatusNotFound)
}

func TestBadMessagesAreRefusedByName(t *testing.T) {
	s := newSite(t)
	p := s.speaker(s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL), sim.Inventory(s.namespace, 0))
	must.Get(p.register())(t)
	for action, limit := range map[wire.Action]int{wire.ActionProgress: wire.MaxMessageBytes, wire.ActionClaim: wire.MaxMessageBytes, wire.ActionEraseResult: wire.MaxMessageBytes} {
		// Wrapped, the body has no stated length.
		for _, body := range []io.Reader{strings.NewReader(strings.Repeat(" ", limit+1)), io.MultiReader(strings.NewReader(strings.Repeat(" ", limit+1)))} {
			reply := p.send(hostRoutes[action], p.host, action, p.secret, body)
			must.Contain(t, fmt.Sprint(reply.Status, string(reply.Body)), "413", fmt.Sprint(limit))
		}
	}
	for _, c := range []struct {
		action     wire.Action
		body, says string
	}{
		{wire.ActionInventory, "[", "400"},
		{wire.ActionInventory, "{}", "no interface with a MAC"},
		{wire.ActionInventory, `{"interfaces":[{"name":"e","macAddress":"3c:00:00:00:00:09"}]}`, "no MAC address in common"},
		{wire.ActionClaim, `{"attempt":"x"}`, "no such offer"},
		{wire.ActionProgress, `{"stage":"Done"}`, "no such attempt"},
		{wire.ActionEndpoint, "", "no endpoint"},
		{wire.ActionEraseClaim, "{}", "no such erasure"},
	} {
		reply := p.send(hostRoutes[c.action], p.host, c.action, p.secret, strings.NewReader(c.body))
		must.Contain(t, fmt.Sprint(reply.Status, string(reply.Body)), c.says)
	}
	for range 1000 {
		if p.send(http.MethodPost, p.host, wire.ActionProgress, p.secret, strings.NewReader("[")).Status == http.StatusTooManyRequests {
			return
		}
	}
	t.Error("a thousand messages in a row were not slowed")
}

func TestClaimAfterWithdrawnApprovalOrChangedProfileIsRefused(t *testing.T) {
	s := newSite(t)
	p := s.speaker(s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL), sim.Inventory(s.namespace, 0))
	m := must.Get(p.register())(t)
	s.profile("os", "None", "")
	claim := func(offer *wire.Offer) error {
		_, err := p.Claim(t.Context(), p.host, wire.Claim{Attempt: offer.Attempt, BootID: p.registration.BootID, Disk: offer.Disk})
		return err
	}
	m.install("os")
	first := p.offer()
	m.edit("spec: {approved: false}")
	if refusal, ok := errors.AsType[*hubclient.Refusal](claim(first)); !ok || refusal.Status != http.StatusConflict {
		t.Fatalf("without approval: %v", refusal)
	}
	m.reaches(v1beta1.StateKnown)
	m.install("os")
	m.reaches(v1beta1.StateInstalling)
	second := p.offer()
	s.edit(must.Get(rig.Objects(s.namespace, rig.ProfileManifest("os", "", "", "", "", "")))(t)[0], "spec: {image: {sha256: %s}}", strings.Repeat("c", 64))
	eventually(t, "the offer is replaced", func() bool { return p.offer().Attempt != second.Attempt })
	if claim(first) == nil || claim(second) == nil || m.record().Committed() {
		t.Error("a replaced offer was granted")
	}
	third := p.offer()
	must.Succeed(t, errors.Join(claim(third), claim(third)))
}

func TestTwinsGetTwoAgentsAndADuplicateIsReported(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	first := s.boot(env, 0)
	first.edit("spec: {approved: true}")
	twin := s.boot(env, 1, func(i *wire.Inventory) { i.SystemVendor = first.inventory.SystemVendor })
	if agent := twin.reaches(v1beta1.StateKnownUnbound); twin.name == first.name || agent.Spec.Approved || !first.agent().Spec.Approved {
		t.Fatalf("the twin is %s, approved: %v", twin.name, agent.Spec.Approved)
	}
	must.Contain(t, fmt.Sprint(twin.agent().Status.ValidationsInfo), "Other hardware reports the same ID")
	name := twin.name
	twin.powerOff()
	if twin.powerOn(); twin.name != name {
		t.Errorf("the twin came back as %s", twin.name)
	}
	newBoard := s.boot(env, 2, func(i *wire.Inventory) { i.Interfaces = first.inventory.Interfaces })
	first.await(func(a *v1beta1.Agent) bool {
		return strings.Contains(a.Status.DebugInfo.StateInfo, "The Agent "+newBoard.name+" has one of")
	})
}

func TestAnotherInfraEnvsImageResetsAHostThatIsNotInstalled(t *testing.T) {
	s := newSite(t)
	m := s.boot(s.infraEnv("one", "agentLabels: {from: one}"), 0)
	m.edit("spec: {approved: true, hostname: named}")
	m.powerOff()
	m.config = s.bootConfig(s.infraEnv("two", "").Status.BootArtifacts.DiscoveryIgnitionURL)
	m.powerOn()
	if agent := m.agent(); agent.Spec.Approved || agent.Spec.Hostname != "" || agent.Labels["from"] != "" || agent.Labels[v1beta1.InfraEnvLabel] != "two" {
		t.Errorf("the Agent has %v and %+v", agent.Labels, agent.Spec)
	}
}

func TestARetiredKeyEndsItsHostsCredentialsOnceTheirDisksAreDone(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.profile("os", "None", "")
	config := s.bootConfig(s.infraEnv("lab", "").Status.BootArtifacts.DiscoveryIgnitionURL)
	offered, writing := s.speaker(config, sim.Inventory(s.namespace, 0)), s.speaker(config, sim.Inventory(s.namespace, 1))
	claims := map[*speaker]wire.Claim{}
	for _, p := range []*speaker{offered, writing} {
		must.Get(p.register())(t).install("os")
		offer := p.offer()
		claims[p] = wire.Claim{Attempt: offer.Attempt, BootID: p.registration.BootID, Disk: offer.Disk}
	}
	must.Get(writing.Claim(t.Context(), writing.host, claims[writing]))(t)
	erasing := s.speaker(config, sim.Inventory(s.namespace, 2))
	m := must.Get(erasing.register())(t)
	m.edit("metadata: {annotations: {%s: /dev/sdb}}", v1alpha1.EraseDisksAnnotation)
	m.says(v1alpha1.ConditionDisksErased, "This would erase")
	erasure := m.record().Erasure
	m.edit("metadata: {annotations: {%s: %q}}", v1alpha1.ConfirmEraseAnnotation, erasure.ID)
	must.Succeed(t, erasing.ClaimErasure(t.Context(), erasing.host, wire.EraseClaim{ID: erasure.ID, BootID: erasing.registration.BootID}))
	m.says(v1alpha1.ConditionDisksErased, "Erasing /")
	must.Get(keyring.Rotate(t.Context(), s, rig.HubNamespace))(t)
	offered.offer()
	must.Succeed(t, keyring.Retire(t.Context(), s, rig.HubNamespace, token.SignerOf(config.Token)))

	unknown := func(err error) bool {
		refusal, refused := errors.AsType[*hubclient.Refusal](err)
		return refused && refusal.Status == http.StatusUnauthorized
	}
	eventually(t, "the poll is refused", func() bool { _, err := offered.Desired(t.Context(), offered.host, ""); return unknown(err) })
	if _, err := offered.Claim(t.Context(), offered.host, claims[offered]); !unknown(err) {
		t.Errorf("a claim gives %v", err)
	}
	_, repeated := writing.Claim(t.Context(), writing.host, claims[writing])
	_, endpoint := writing.Endpoint(t.Context(), writing.host)
	for _, err := range []error{repeated, endpoint} {
		if refusal, ok := errors.AsType[*hubclient.Refusal](err); !ok || refusal.Status != http.StatusConflict || !strings.Contains(err.Error(), "retired") {
			t.Errorf("a request for a secret gives %v", err)
		}
	}
	must.Succeed(t, writing.Report(t.Context(), writing.host, wire.Progress{Attempt: claims[writing].Attempt, Stage: wire.StageFailed, Info: "no space"}))
	must.Succeed(t, erasing.ReportErasure(t.Context(), erasing.host, wire.EraseResult{ID: erasure.ID, Erased: []string{erasure.Disks[0].ID}}))
	for _, p := range []*speaker{writing, erasing} {
		eventually(t, "a host that is done is refused", func() bool { _, err := p.Desired(t.Context(), p.host, ""); return unknown(err) })
	}
}
