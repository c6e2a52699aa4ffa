package hub_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/bmc/bmctest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// deadHost returns an installed host with a static network on each of its two cards, and its InfraEnv.
func (s *site) deadHost() (*machine, *v1beta1.InfraEnv) {
	s.t.Helper()
	s.profile("os", "None", "")
	cards := sim.Inventory(s.namespace, 0).Interfaces
	s.addNetwork("front", "lab", cards[0].MACAddress, "10.4.0.7", 1)
	s.addNetwork("storage", "lab", cards[1].MACAddress, "10.9.0.7", 2)
	env := s.infraEnv("lab", fmt.Sprintf("nmStateConfigLabelSelector: {matchLabels: {%s: lab}}", v1beta1.InfraEnvLabel))
	old := s.boot(env, 0)
	old.install("os")
	old.firstBoot()
	return old, env
}

func plugSecondCard(i *wire.Inventory) { i.Interfaces[1].HasCarrier = true }

func replacing(old, spare *machine, more ...string) []string {
	return append([]string{"replace", old.name, spare.name, "--assume-off", "-n", old.site.namespace}, more...)
}

func TestACardThatIsMovedIntoTheSpareKeepsItsNetwork(t *testing.T) {
	s := newSite(t)
	old, env := s.deadHost()
	moved, left := old.inventory.Interfaces[0].MACAddress, old.inventory.Interfaces[1].MACAddress
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: dead, labels: {%s: lab}}, spec: {online: true, bootMACAddress: %q}}`,
		v1beta1.InfraEnvLabel, strings.ToUpper(moved)))
	old.await(func(a *v1beta1.Agent) bool { return a.Labels[v1beta1.BareMetalHostLabel] == "dead" })
	spare := s.boot(env, 1, func(i *wire.Inventory) { i.Interfaces[1].MACAddress = moved })
	spare.await(func(a *v1beta1.Agent) bool { return strings.Contains(a.Status.DebugInfo.StateInfo, old.name) })

	line, sparesCard := strings.Join(replacing(old, spare, "--yes"), " "), spare.inventory.Interfaces[0].MACAddress
	s.prints(1, line, "the BareMetalHost dead would take that for its own machine")
	s.edit((&server{site: s, name: "dead"}).says(), "spec: {bootMACAddress: %q}", left)
	s.prints(0, line, "eth0 to eth1 ("+moved, "eth1 to eth0 ("+sparesCard)
	must.Contain(t, string(spare.bootFiles()["network-config"]), "10.4.0.7/24", "10.9.0.7/24", moved, sparesCard)
}

func TestAReplacementThatWasKilledCanBeRunAgain(t *testing.T) {
	s := newSite(t)
	old, env := s.deadHost()
	spare := s.boot(env, 1, plugSecondCard, func(i *wire.Inventory) { i.Interfaces[0].MACAddress = old.inventory.Interfaces[0].MACAddress })
	spare.await(func(a *v1beta1.Agent) bool { return strings.Contains(a.Status.DebugInfo.StateInfo, old.name) })
	old.edit("metadata: {finalizers: [example.test/hold]}")
	first := s.Command(t.Context(), replacing(old, spare, "--yes")...)
	must.Succeed(t, first.Start())
	old.await(func(a *v1beta1.Agent) bool { return a.DeletionTimestamp != nil })
	must.Succeed(t, first.Process.Kill())
	_ = first.Wait() // It was killed.

	another := s.boot(env, 2, plugSecondCard)
	another.reaches(v1beta1.StateKnownUnbound)
	s.prints(1, strings.Join(replacing(old, another, "--yes"), " "), "an earlier run moved the NMStateConfig storage to "+spare.name)

	old.edit("metadata: {labels: {run: second}}")
	second := s.Command(t.Context(), replacing(old, spare, "--yes")...)
	must.Succeed(t, second.Start())
	spare.await(func(a *v1beta1.Agent) bool { return a.Labels["run"] == "second" })
	old.edit("metadata: {finalizers: null}")
	must.Succeed(t, second.Wait())
	must.Contain(t, string(spare.bootFiles()["network-config"]), "10.4.0.7/24", "10.9.0.7/24")
}

func TestAReplacementThatCannotMoveANetworkChoosesTheSameCardsAgain(t *testing.T) {
	s := newSite(t)
	old, env := s.deadHost()
	s.remove(await(s, "storage", func(*v1beta1.NMStateConfig) bool { return true }))
	spare := s.boot(env, 1, plugSecondCard)
	s.addNetwork("spare", "lab", spare.inventory.Interfaces[1].MACAddress, "10.4.0.8", 3)
	spare.await(func(a *v1beta1.Agent) bool { return strings.HasSuffix(string(a.Status.DebugInfo.State), "-unbound") })
	refusesTheMove := rig.Interposer{Write: (&saboteur{nth: 1, fault: rig.FailBefore, path: "/nmstateconfigs/front"}).write}
	s.prints(1, strings.Join(replacing(old, spare, "--yes", "--kubeconfig", s.through(&refusesTheMove)), " "), "eth0 to eth1", "an injected fault")
	s.prints(0, strings.Join(replacing(old, spare, "--yes"), " "), "eth0 to eth1")
	must.Contain(t, string(spare.bootFiles()["network-config"]), "10.4.0.7/24", spare.inventory.Interfaces[1].MACAddress)
}

func TestARepairedHostDoesNotClaimTheNetworkThatItHandedOn(t *testing.T) {
	s := newSite(t)
	old, env := s.deadHost()
	first := s.boot(env, 1, plugSecondCard)
	first.reaches(v1beta1.StateKnownUnbound)
	must.Get(s.rackwake(replacing(old, first, "--yes")...))(t)

	repaired := s.boot(env, 0)
	repaired.install("os")
	repaired.firstBoot()
	second := s.boot(env, 2)
	second.reaches(v1beta1.StateKnownUnbound)
	s.prints(0, strings.Join(replacing(repaired, second, "--dry-run"), " "), "It has no NMStateConfig")
}

func TestAChangeWhileTheQuestionWaitsCostsNothing(t *testing.T) {
	for refusal, change := range map[string]func(old, spare *machine){
		"is no spare": func(_, spare *machine) { spare.install("os"); spare.firstBoot() },
		"changed after the plan": func(old, _ *machine) {
			old.site.remove(await(old.site, "storage", func(*v1beta1.NMStateConfig) bool { return true }))
		},
	} {
		t.Run(refusal, func(t *testing.T) {
			s := newSite(t)
			old, env := s.deadHost()
			spare := s.boot(env, 1, plugSecondCard)
			spare.reaches(v1beta1.StateKnownUnbound)
			old.edit("metadata: {labels: {team: db}}")
			command := s.Command(t.Context(), replacing(old, spare)...)
			answers, told := must.Get(command.StdinPipe())(t), bufio.NewReader(must.Get(command.StderrPipe())(t))
			must.Succeed(t, command.Start())
			must.Contain(t, must.Get(told.ReadString(']'))(t), "Go ahead?")
			change(old, spare)
			must.Get(io.WriteString(answers, "y\n"))(t)
			must.Contain(t, string(must.Get(io.ReadAll(told))(t)), refusal)
			if command.Wait() == nil || old.agent().DeletionTimestamp != nil || spare.agent().Labels["team"] != "" {
				t.Error("the replacement went on")
			}
		})
	}
}

func TestThePlanTellsOfADiskThatCameFromTheOldHost(t *testing.T) {
	s := newSite(t)
	old, _ := s.deadHost()
	inventory := sim.Inventory(s.namespace, 1)
	plugSecondCard(&inventory)
	inventory.Disks = old.inventory.Clone().Disks
	inventory.Disks[0].Receipt = &wire.Receipt{Attempt: old.record().Attempt.ID, Complete: true}
	spare := must.Get(s.speaker(old.config, inventory).register())(t)
	spare.await(func(a *v1beta1.Agent) bool { return strings.HasSuffix(string(a.Status.DebugInfo.State), "-unbound") })
	s.prints(0, strings.Join(replacing(old, spare, "--dry-run"), " "), "WWN of one of its own", "holds a finished install", "The install then ERASES")
	s.prints(0, "install "+spare.name+" --profile os --dry-run", "holds a finished install")
}

func TestThePlanTellsWhatBareMetalHostsKeepForThemselves(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	dead, spare := s.server(0, bmctest.Quirks{}), s.server(1, bmctest.Quirks{})
	s.importSite([]*server{dead, spare})
	old, fresh := dead.run(), spare.run()
	old.install("os")
	old.firstBoot()
	fresh.await(func(a *v1beta1.Agent) bool {
		return a.Spec.Approved && a.Status.DebugInfo.State == v1beta1.StateKnownUnbound
	})
	for v, secret := range map[*server]string{dead: "net-a", spare: "net-b"} {
		s.edit(v.says(), "spec: {preprovisioningNetworkDataName: %s}", secret)
	}
	if out := s.prints(0, strings.Join(replacing(old, fresh, "--dry-run"), " "), "net-a is NOT handed on", "KEEPS its network in the Secret net-b"); strings.Contains(out, "DHCP") {
		t.Error(out)
	}

	// The old one has no bootMACAddress, and is known by the cards that its BMC lists.
	loose := s.boot(s.imageOtherThan("site", ""), 2, func(i *wire.Inventory) { i.Interfaces[0].MACAddress = old.inventory.Interfaces[0].MACAddress })
	loose.await(func(a *v1beta1.Agent) bool { return strings.Contains(a.Status.DebugInfo.StateInfo, old.name) })
	s.prints(1, strings.Join(replacing(old, loose, "--dry-run"), " "), "would take that for its own machine")
}

func TestAReplacementGoesByWhatItsUserMayGet(t *testing.T) {
	t.Parallel()
	c := ownCluster(t)
	s := siteOn(t, ownHub(t, rig.Options{Kubeconfig: c.KubeconfigPath()}))
	old, env := s.deadHost()
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: dead, labels: {%s: lab}},
  spec: {online: true, bootMACAddress: %q, preprovisioningNetworkDataName: net}}`, v1beta1.InfraEnvLabel, old.inventory.Interfaces[0].MACAddress))
	old.await(func(a *v1beta1.Agent) bool { return a.Labels[v1beta1.BareMetalHostLabel] == "dead" })
	spare := s.boot(env, 1, plugSecondCard)
	spare.reaches(v1beta1.StateKnownUnbound)
	line := strings.Join(replacing(old, spare, "--yes", "--kubeconfig", s.tenant(c, nil)), " ")
	grant := func(name, verbs, kinds string) {
		rig.Kubectl(t, c.KubeconfigPath(), "", "-n", s.namespace, "create", "role", name, "--verb="+verbs, "--resource="+kinds)
		rig.Kubectl(t, c.KubeconfigPath(), "", "-n", s.namespace, "create", "rolebinding", name, "--role="+name, "--user=tenant")
	}
	may := func(verb string) bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "tenant", ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: s.namespace, Verb: verb, Group: "metal3.io", Resource: "baremetalhosts"},
		}}
		return must.Get(c.Client().AuthorizationV1().SubjectAccessReviews().Create(t.Context(), review, metav1.CreateOptions{}))(t).Status.Allowed
	}
	grant("hosts", "*", "agents,infraenvs,nmstateconfigs,installprofiles")
	grant("lists", "list", "baremetalhosts")
	eventually(t, "the user may list", func() bool { return may("list") })
	s.prints(1, line, "cannot get the BareMetalHost dead")

	grant("gets", "get,patch", "baremetalhosts")
	rig.Kubectl(t, c.KubeconfigPath(), "", "-n", s.namespace, "delete", "rolebinding", "lists")
	eventually(t, "the user may only get", func() bool { return may("get") && !may("list") })
	s.prints(0, line, "net is NOT handed on", "Done.")
}

func TestASpareThatIsTakenWhileTheOldHostIsPoweredOffIsLeftAlone(t *testing.T) {
	s := newSite(t)
	s.profile("os", "None", "")
	dead := s.server(0, bmctest.Quirks{})
	s.importSite([]*server{dead}, "--profile", "os")
	old := dead.run()
	old.firstBoot()
	old.edit("metadata: {labels: {team: db}}")
	spare := s.boot(s.imageOtherThan("site", ""), 1)
	spare.reaches(v1beta1.StateKnownUnbound)
	_, release := dead.HoldAll()
	defer release()
	var told strings.Builder
	command := s.Command(t.Context(), "replace", old.name, spare.name, "--yes", "-n", s.namespace)
	command.Stderr = &told
	must.Succeed(t, command.Start())
	await(s, dead.name, func(m *bareMetalHost) bool { return !m.Spec.Online })
	spare.install("os")
	spare.firstBoot()
	release()
	if command.Wait() == nil || old.agent().DeletionTimestamp != nil || spare.agent().Labels["team"] != "" {
		t.Error("the replacement went on")
	}
	must.Contain(t, told.String(), "is no spare")
}
