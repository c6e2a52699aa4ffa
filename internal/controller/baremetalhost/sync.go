package baremetalhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
)

// fetchPoll is how often an expected host's download is looked for, in memory.
const fetchPoll = 2 * time.Second

func (c *Controller) sync(ctx context.Context, p *pass) error {
	m := p.Object
	h, unreadable := c.agentOf(m)
	var mistake error
	if unreadable == nil {
		mistake = c.steer(ctx, m, h)
		if class, _ := kube.ClassOf(mistake); mistake != nil && class == kube.ClassTransient {
			return mistake
		}
	}
	if c.metal3Owns(m) {
		if unreadable == nil {
			return cmp.Or(c.throughMetal3(ctx, p, h), mistake)
		}
		return mistake
	}
	if seen, known := c.contacts.Load(client.ObjectKeyFromObject(m)); known && rack.LeftAlone(m) {
		seen.(*contact).cutOffBoot = "" // Its owner may now start it from its disk.
	}
	if has(m, metal3.PausedAnnotation) {
		return nil
	}
	facts := rack.Facts{Machine: m, Paused: c.Pause.Notice() != ""}
	record, err := rack.RecordOf(m)
	if err = errors.Join(err, unreadable); err != nil {
		setError(m, "registration error", err)
		return nil
	}
	if facts.Record = record; h != nil {
		facts.Host = &h.Record
		facts.Contact, _ = c.Hosts.Contact(h, time.Now()) // The BMC's poll brings the next look.
		if m.Spec.BootMACAddress != "" || h.Record.Committed() {
			facts.HostMarks = host.Marks(&h.Inventory)
		}
	}
	facts.Record = facts.Noted()
	var waitsFor string
	if enrols(m) {
		err = c.heldByAnother(m, facts.Record, h)
	}
	if err == nil && !has(m, metal3.DetachedAnnotation) {
		waitsFor, err = c.drive(ctx, p, &facts)
	}
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, v1alpha1.BMCRecordAnnotation, facts.Record.Encode())
	if class, _ := kube.ClassOf(err); err != nil && class == kube.ClassTransient {
		return err
	}
	c.describe(p, h, &facts, waitsFor, errors.Join(err, mistake))
	return err
}

// imageOf keeps the machine's PreprovisioningImage. It returns its URL, or why there is none.
func (c *Controller) imageOf(ctx context.Context, m *machine, record rack.Record, address bmc.Address) (url, missing string, err error) {
	wanted := metal3.PreprovisioningImageSpec{
		NetworkDataName: m.Spec.PreprovisioningNetworkDataName, Architecture: m.Spec.Architecture, AcceptFormats: []metal3.ImageFormat{metal3.FormatInitrd},
	}
	if address.VirtualMedia {
		wanted.AcceptFormats[0] = metal3.FormatISO
	}
	old := c.Images.Owners.HostImages.Get(client.ObjectKeyFromObject(m))
	image := &metal3.PreprovisioningImage{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name}}
	if old != nil {
		image = old.DeepCopy()
	}
	image.Spec = wanted
	metav1.SetMetaDataLabel(&image.ObjectMeta, v1beta1.InfraEnvLabel, m.Labels[v1beta1.InfraEnvLabel])
	metav1.SetMetaDataAnnotation(&image.ObjectMeta, v1alpha1.MachineAnnotation, m.Name)
	marked := m.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, v1alpha1.BMCRecordAnnotation, record.Encode())
	if marks := strings.Join(rack.MarksOf(marked), ","); marks != "" && image.Annotations[v1alpha1.PinnedMarksAnnotation] != marks {
		image.Annotations[v1alpha1.PinnedMarksAnnotation] = marks
		delete(image.Annotations, v1alpha1.PinnedMACAnnotation)
		delete(image.Annotations, v1alpha1.PinnedHostAnnotation)
	}
	if cards := record.Identity.MACs; len(cards) > 0 && record.IdentityOf == m.Spec.BMC.Address {
		image.Annotations[v1alpha1.CardsAnnotation] = strings.Join(slices.Sorted(slices.Values(cards)), ",")
	} else {
		delete(image.Annotations, v1alpha1.CardsAnnotation)
	}
	const making = "its image is being made"
	switch {
	case old == nil:
		return "", making, client.IgnoreAlreadyExists(c.client.Create(ctx, image))
	case !equality.Semantic.DeepEqual(image, old):
		return "", making, c.client.Patch(ctx, image, kube.LockedPatch(old))
	}
	ready := meta.FindStatusCondition(image.Status.Conditions, metal3.ConditionReady)
	switch {
	case ready == nil || ready.ObservedGeneration != image.Generation:
		return "", making, nil
	case ready.Status != metav1.ConditionTrue:
		return "", "it has no image: " + ready.Message, nil
	}
	return image.Status.ImageURL, "", nil
}

// ownsMedia reports whether the drive holds any version of the machine's own image.
func (c *Controller) ownsMedia(m *machine, state bmc.State) bool {
	image := c.Images.Owners.HostImages.Get(client.ObjectKeyFromObject(m))
	return image != nil && c.Images.IsImageOf(image, state.Media)
}

func setError(m *machine, kind string, err error) {
	status := &m.Status
	status.OperationalStatus, status.ErrorType, status.ErrorMessage, status.ErrorCount = "OK", "", "", 0
	if err != nil {
		status.OperationalStatus, status.ErrorType, status.ErrorMessage, status.ErrorCount = "error", kind, err.Error(), 1
	}
}

func (c *Controller) describe(p *pass, h *hoststore.Host, facts *rack.Facts, waitsFor string, failure error) {
	m, record := p.Object, facts.Record
	reached := record.IdentityOf != "" && record.IdentityOf == m.Spec.BMC.Address
	status, kind := &m.Status, "registration error"
	if reached && !errors.Is(failure, bmc.ErrCredentials) {
		kind = "power management error"
	}
	if setError(m, kind, failure); has(m, metal3.DetachedAnnotation) {
		status.OperationalStatus = "detached"
	}
	step := metav1.Condition{Type: metal3.ConditionDiscovered, Status: metav1.ConditionFalse, ObservedGeneration: m.Generation}
	switch status.Provisioning = (metal3.Provisioning{State: "inspecting"}); {
	case h != nil:
		step.Status, step.Reason, step.Message = metav1.ConditionTrue, metal3.ReasonRegistered, "The host is the Agent "+h.Agent.Name+"."
		status.Provisioning = metal3.Provisioning{ID: h.Agent.Name, State: stateOf(h.Record)}
	case !enrols(m) || m.Spec.ExternallyProvisioned:
		status.Provisioning.State, step.Reason = "externally provisioned", metal3.ReasonExpected
		step.Message = fmt.Sprintf("Only the host's power is managed. To discover it, give it the label %s and clear externallyProvisioned.", v1beta1.InfraEnvLabel)
	case record.Installed != "":
		status.Provisioning.State, step.Reason = "provisioned", metal3.ReasonExpected
		step.Message = fmt.Sprintf("The host was installed and its Agent is gone, so it is left running. To discover it again, remove the annotation %s.", v1alpha1.BMCRecordAnnotation)
	case !reached:
		status.Provisioning.State, step.Reason, step.Message = "registering", metal3.ReasonExpected, "The BMC has not been reached."
		if m.Spec.BMC.Address == "" {
			status.Provisioning.State, step.Message = "unmanaged", "The host has no BMC; boot it from the InfraEnv's image yourself."
		}
	case record.Booted == "" || waitsFor != "":
		step.Reason, step.Message = metal3.ReasonBMCReached, "The BMC answers. The host has not been started: "+cmp.Or(waitsFor, "see the error")+"."
	case c.Images.WasFetched(m.Namespace, facts.ImageURL):
		step.Reason, step.Message = metal3.ReasonImageFetched, "The image was fetched, and the host has not registered. If that lasts, look at its console, and check its network and its route to the hub."
	case facts.VirtualMedia:
		step.Reason, step.Message = metal3.ReasonMediaMounted, "The image is mounted and the host was started. If it is not fetched, check that the BMC reaches the hub and trusts its certificate, or set --http-listen."
		p.RecheckIn(fetchPoll)
	default:
		step.Reason, step.Message = metal3.ReasonBMCReached, "The host was started from the network. If it fetches nothing, check --netboot-interface and the site's DHCP server."
		p.RecheckIn(fetchPoll)
	}
	meta.SetStatusCondition(&status.Conditions, step)
}

func stateOf(record host.Record) string {
	switch {
	case record.AwaitsDiscovery:
		return "deprovisioning"
	case record.Phase() == host.PhaseDone:
		return "provisioned"
	case record.Committed():
		return "provisioning"
	}
	return "available"
}
