package hub_test

import (
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/test/rig"
)

// underMetal3 gives a machine a host that the test, as Metal3's operator, has booted, and an image that the host owns.
func (m *machine) underMetal3(env *v1beta1.InfraEnv) {
	s := m.site
	s.t.Helper()
	label := "labels: {" + v1beta1.InfraEnvLabel + ": " + env.Name + "}"
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: %s, finalizers: [%s], %s},
		spec: {online: true, bootMACAddress: %q, image: {url: %q, format: live-iso}}}`,
		m.name, metal3.OperatorFinalizer, label, m.inventory.Interfaces[0].MACAddress, env.Status.ISODownloadURL))
	owner := await(s, m.name, func(b *bareMetalHost) bool { return b.Annotations[metal3.HardwareDetailsAnnotation] != "" })
	s.add(hostImageManifest(m.name, fmt.Sprintf("%s, ownerReferences: [{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, name: %s, uid: %s}]", label, m.name, owner.UID), "acceptFormats: [iso]"))
	s.hostImageSays(m.name, "Ready=True")
}

// setErasure stands in for an erasure that lasts, which no simulated disk's does.
func (m *machine) setErasure(erasure host.Erasure) {
	t := m.site.t
	t.Helper()
	record := m.record()
	record.Erasure = &erasure
	m.edit("metadata: {annotations: {%s: %q}}", v1alpha1.RecordAnnotation, must.Get(record.Encode())(t))
}

func TestMetal3IsAskedForNoRebootDuringAPauseOrAnErasure(t *testing.T) {
	t.Parallel()
	s := siteOn(t, ownHub(t, rig.Options{}))
	s.profile("os", "None", "")
	env := s.infraEnv("lab", "")
	idle, erasing, unbound, external := s.boot(env, 0), s.boot(env, 1), s.boot(env, 2), s.boot(env, 3)
	for _, m := range []*machine{idle, erasing, unbound, external} {
		m.underMetal3(env)
	}
	s.edit(await(s, external.name, func(*bareMetalHost) bool { return true }), "spec: {externallyProvisioned: true}")
	unbound.install("os")
	unbound.bootFiles()
	await(s, unbound.name, func(b *bareMetalHost) bool { return b.Annotations[metal3.DetachedAnnotation] != "" })
	erasing.powerOff() // Its agent would end the erasure.
	erasure := host.Erasure{ID: "erasure", BootID: erasing.record().Boot.ID, ClaimedAt: time.Now()}
	erasing.setErasure(erasure)
	s.prints(0, "pause")

	unbound.edit("metadata: {annotations: {rackwake.dev/install-profile: null}}")
	unbound.reaches(v1beta1.StateUnbindingPendingUserAction)
	old := map[string]string{}
	for _, m := range []*machine{idle, erasing, external} {
		old[m.name] = s.hostImageSays(m.name, "Ready=True").Status.ImageURL
	}
	s.edit(env, "spec: {sshAuthorizedKey: %s}", sshKey)
	for name, url := range old {
		await(s, name, func(i *hostImage) bool { return i.Status.ImageURL != url })
	}
	areLeftAlone := func(machines ...*machine) {
		t.Helper()
		time.Sleep(time.Second)
		for _, m := range machines {
			b := &bareMetalHost{}
			if must.Succeed(t, s.Get(t.Context(), client.ObjectKeyFromObject(m.agent()), b)); b.Spec.Image == nil || b.Annotations[metal3.RebootAnnotation] != "" {
				t.Errorf("%s has the image %v and the request %q", m.inventory.Hostname, b.Spec.Image, b.Annotations[metal3.RebootAnnotation])
			}
		}
	}
	isRebooted := func(b *bareMetalHost) bool {
		return b.Spec.Image == nil && b.Annotations[metal3.RebootAnnotation] != ""
	}
	areLeftAlone(idle, erasing, unbound)

	s.prints(0, "resume")
	await(s, idle.name, isRebooted)
	await(s, unbound.name, func(b *bareMetalHost) bool {
		return b.Spec.Image == nil && b.Annotations[metal3.DetachedAnnotation] == ""
	})
	areLeftAlone(erasing, external)
	erasure.EndedAt = time.Now()
	erasing.setErasure(erasure)
	await(s, erasing.name, isRebooted)
}
