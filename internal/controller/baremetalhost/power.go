package baremetalhost

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
)

const (
	pollInterval, settleTime = 2 * time.Minute, 5 * time.Second
	firstRetry, longestRetry = 5 * time.Second, 10 * time.Minute
	// shutdownPatience is how long an operating system has before its power is cut.
	shutdownPatience = 3 * time.Minute
	// visitTimeout has room for thirty slow requests, as a start takes on a BMC with ten drives.
	visitTimeout = 5 * time.Minute
	// secondChance is longer than the usual window in which a BMC counts failed logins.
	secondChance = 5 * time.Minute
)

func (c *Controller) accessOf(ctx context.Context, m *machine) (access bmc.Access, err error) {
	if access.Address, err = bmc.ParseAddress(m.Spec.BMC.Address); err != nil {
		return access, kube.Invalid("spec.bmc.address: %w", err)
	}
	secret, err := c.Images.Inputs.Secret(ctx, client.ObjectKey{Namespace: m.Namespace, Name: m.Spec.BMC.CredentialsName})
	if err != nil {
		return access, fmt.Errorf("spec.bmc.credentialsName: %w", err)
	}
	if access.Username, access.Password, err = bmc.Credentials(secret.Data); err != nil {
		return access, kube.Invalid("the Secret %s: %w", secret.Name, err)
	}
	access.Insecure = m.Spec.BMC.DisableCertificateVerification
	return access, nil
}

// digestOf is keyed, so that a stored one confirms no guess at the password.
func digestOf(access bmc.Access, key *keyring.Key) string {
	return hex.EncodeToString(key.Derive("bmc", access.Fingerprint())[:8])
}

// wasRefused tries every key, since a rotation must not cost each account another bad login.
func (c *Controller) wasRefused(record rack.Record, access bmc.Access) bool {
	return record.Refused != "" && slices.ContainsFunc(c.Images.Keys.All(), func(key *keyring.Key) bool { return record.Refused == digestOf(access, key) })
}

func (c *Controller) contactOf(m *machine, access bmc.Access) *contact {
	key, digest := client.ObjectKeyFromObject(m), sha256.Sum256(access.Fingerprint())
	if known, ok := c.contacts.Load(key); ok && known.(*contact).access == digest {
		return known.(*contact)
	}
	fresh := &contact{access: digest}
	c.contacts.Store(key, fresh)
	return fresh
}

var errRefused = kube.Invalid("%w, and is not asked again so that the account is not locked; correct the Secret, or set the annotation %s to try once more", bmc.ErrCredentials, v1alpha1.RetryBMCAnnotation)

var errSlow = errors.New("it is too slow: all the requests of one step may take five minutes")

// drive brings the machine to what the facts ask. It returns what a host that has not been started waits for.
func (c *Controller) drive(ctx context.Context, p *pass, facts *rack.Facts) (waitsFor string, err error) {
	m := p.Object
	if m.Spec.BMC.Address == "" {
		return "", nil
	}
	access, err := c.accessOf(ctx, m)
	if err != nil {
		return "", err
	}
	if has(m, v1alpha1.RetryBMCAnnotation) {
		delete(m.Annotations, v1alpha1.RetryBMCAnnotation)
		c.contacts.Delete(client.ObjectKeyFromObject(m))
		facts.Record.Refused = ""
		return "", nil
	}
	seen, digest := c.contactOf(m, access), digestOf(access, c.Images.Keys.Active())
	if c.wasRefused(facts.Record, access) || errors.Is(seen.failure, bmc.ErrCredentials) {
		facts.Record.Refused = digest
		return "", errRefused
	}
	facts.Record.Refused, facts.VirtualMedia, facts.CutOff = "", access.VirtualMedia, seen.isCutOff(facts, c.Hosts)
	if enrols(m) && !m.Spec.ExternallyProvisioned && facts.Record.IdentityOf == m.Spec.BMC.Address {
		if facts.ImageURL, waitsFor, err = c.imageOf(ctx, m, facts.Record, access.Address); err != nil {
			return "", err
		}
	}
	if !m.Spec.Online {
		waitsFor = "spec.online is false"
	} else if hold := rack.HeldBy(m); hold != "" {
		waitsFor = "the annotation " + hold + " keeps it off"
	} else if facts.Paused {
		waitsFor = "the hub is paused"
	}
	facts.State, facts.OwnMedia = seen.state, c.ownsMedia(m, seen.state)
	step, _ := rack.Decide(*facts)
	// Without this, an identity whose write failed or met a conflict would wait for the next poll.
	unstored := seen.failure == nil && facts.Record.IdentityOf != m.Spec.BMC.Address
	due := unstored || !time.Now().Before(seen.next)
	if due || seen.allows(step) && seen.mayTake(step, c, p) {
		if err := c.visit(ctx, p, facts, access, seen); err != nil {
			return "", err
		}
	} else if step.Starts() && seen.failure == nil {
		waitsFor = "it " + brakes.TurnText + " to be powered on"
	}
	if errors.Is(seen.failure, bmc.ErrCredentials) {
		facts.Record.Refused = digest
		return "", errRefused
	}
	if seen.reached {
		m.Status.PoweredOn = seen.state.On
	}
	p.RecheckIn(max(time.Until(seen.next), time.Millisecond))
	failure := seen.failure
	// A host that is to be off needs no drive, and an error would put its power in doubt.
	if failure == nil && m.Spec.Online {
		failure = seen.state.DriveFailure
	}
	if failure != nil {
		return "", kube.Waiting(0, "%w", failure)
	}
	return waitsFor, nil
}

// visit reads the BMC, and takes the step that its fresh state calls for. The
// BMC's own failure is left in seen; the error is the API server's.
func (c *Controller) visit(ctx context.Context, p *pass, facts *rack.Facts, access bmc.Access, seen *contact) error {
	visit, cancel := context.WithTimeoutCause(ctx, visitTimeout, errSlow)
	defer cancel()
	seen.next = time.Now().Add(wait.Jitter(pollInterval, 0.2))
	connection, failure := bmc.Open(visit, access)
	var err error
	if failure == nil {
		defer connection.Close()
		// A machine that was only just identified may be another object's, which the next pass finds out.
		known := facts.Record.IdentityOf == facts.Machine.Spec.BMC.Address
		if failure = c.read(connection, facts, seen); failure == nil && known {
			failure, err = c.act(ctx, p, connection, facts, seen)
		}
	}
	if seen.conclude(failure); failure != nil {
		c.Failures.Inc()
	}
	return err
}

func (c *Controller) read(connection bmc.Machine, facts *rack.Facts, seen *contact) error {
	state, err := connection.State()
	if err != nil {
		return err
	}
	facts.State, facts.OwnMedia = state, c.ownsMedia(facts.Machine, state)
	if seen.state, seen.reached = state, true; !state.On || facts.Machine.Spec.Online && time.Since(seen.askedOff) > 2*shutdownPatience {
		seen.askedOff, seen.offHeard = time.Time{}, false
	}
	if facts.Record.IdentityOf == facts.Machine.Spec.BMC.Address {
		return nil
	}
	identity, err := connection.Identity()
	if err == nil {
		facts.Record, err = facts.Identified(identity)
	}
	return err
}

// confirmSerial asks anew, since the annotation may be newer than the first contact, and an address may have moved.
func confirmSerial(connection bmc.Machine, m *machine) error {
	if !has(m, v1alpha1.SerialAnnotation) {
		return nil
	}
	serials, err := connection.Serials()
	if err == nil {
		_, err = rack.CheckSerial(m, serials)
	}
	return err
}

func (c *Controller) act(ctx context.Context, p *pass, connection bmc.Machine, facts *rack.Facts, seen *contact) (failure, err error) {
	m := p.Object
	step, next := rack.Decide(*facts)
	if !step.Starts() {
		seen.turn = time.Time{} // The host may have started by itself while it waited.
	}
	if step != (rack.Step{}) {
		if failure = confirmSerial(connection, m); failure != nil {
			return failure, nil
		}
		if held, err := c.pausedSince(ctx, seen); held {
			return nil, err
		}
	}
	if step.Power != nil && !step.Starts() {
		return seen.turnOff(connection, *step.Power), nil
	}
	if step == (rack.Step{}) || !seen.mayTake(step, c, p) {
		return nil, nil
	}
	if c.agentMoved(facts) {
		return nil, nil
	}
	var stuck error
	if failure = changeMedia(connection, step, facts, seen); step.Eject && bmc.Answered(failure) {
		stuck = stuckImage{failure}
	} else if failure != nil {
		return failure, nil
	}
	// A mount may take half a minute.
	if step.Power == nil || c.agentMoved(facts) {
		return stuck, nil
	}
	if failure = chooseDevice(connection, m, step.Boot, stuck != nil); failure != nil || c.agentMoved(facts) {
		return cmp.Or(failure, stuck), nil
	}
	if held, err := c.pausedSince(ctx, seen); held {
		return stuck, err
	}
	// The reset is on record first, so that a crash or a stale copy can never repeat it.
	asked, wasAsked := m.Annotations[metal3.RebootAnnotation]
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, v1alpha1.BMCRecordAnnotation, next.Encode())
	if step.Rebooted {
		delete(m.Annotations, metal3.RebootAnnotation)
	}
	if err := p.Save(ctx); err != nil {
		return nil, err
	}
	// With no answer the machine may have been reset. Only a plain no is tried again.
	if failure = connection.Set(*step.Power); bmc.Declined(failure) {
		if wasAsked {
			m.Annotations[metal3.RebootAnnotation] = asked
		}
		return failure, nil
	} else if failure != nil && *step.Power == bmc.Reset {
		c.events.Eventf(m, nil, corev1.EventTypeWarning, "ResetUncertain", "Reset", "The reset may have worked, so it is not repeated; if the machine did not restart, run \"rackwake power cycle\": %v", failure)
	}
	if facts.Host != nil {
		seen.leftBoot = facts.Host.Boot.ID
	}
	facts.Record, seen.state.On, seen.turn, seen.next = next, true, time.Time{}, time.Now().Add(settleTime)
	return cmp.Or(failure, stuck), nil
}

// pausedSince looks for a pause that began after the facts were gathered, or that the hub has yet to notice.
func (c *Controller) pausedSince(ctx context.Context, seen *contact) (held bool, err error) {
	notice, err := c.Pause.Read(ctx)
	if held = notice != "" || err != nil; held {
		seen.next = time.Now().Add(settleTime) // A short pause wakes nobody when it ends.
	}
	return held, err
}

// agentMoved reports whether the Agent has changed since the facts were gathered, as when it begins to write. Its event brings the next pass.
func (c *Controller) agentMoved(facts *rack.Facts) bool {
	h, unreadable := c.agentOf(facts.Machine)
	return unreadable != nil || (h == nil) != (facts.Host == nil) || h != nil && !reflect.DeepEqual(&h.Record, facts.Host)
}

func changeMedia(connection bmc.Machine, step rack.Step, facts *rack.Facts, seen *contact) (err error) {
	media := seen.state.Media
	if step.Eject {
		media, err = "", connection.Eject()
	} else if step.Discover && facts.VirtualMedia {
		media, err = facts.ImageURL, connection.Insert(facts.ImageURL)
	}
	if err == nil {
		seen.state.Media = media
	}
	return err
}

// chooseDevice sets where the next start boots from. Past a stuck image it tries the disk, but does not insist.
func chooseDevice(connection bmc.Machine, m *machine, device bmc.Device, stuck bool) error {
	if device == "" && !stuck {
		return nil
	}
	mode := map[string]string{"UEFI": "UEFI", "UEFISecureBoot": "UEFI", "legacy": "Legacy"}[m.Spec.BootMode]
	err := connection.BootOnce(cmp.Or(device, bmc.Disk), mode)
	if device == "" && bmc.Answered(err) {
		return nil
	}
	return err
}
