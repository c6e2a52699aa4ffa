package host

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

// SilenceLimit is how long a host may say nothing before it counts as disconnected.
const SilenceLimit = 3 * time.Minute

const disconnectedMessage = "The host has been silent for over 3 minutes; check its power and network, and look at its console."

const mediumLostMessage = "The host cannot read the medium that it booted from; attach the image again and reboot the host."

// stages are those of a worker, in order.
var stages = []wire.Stage{
	wire.StageStarting, wire.StageInstalling, wire.StageWriting, wire.StageWaitingControlPlane, wire.StageRebooting,
	wire.StageWaitingIgnition, wire.StageConfiguring, wire.StageJoined, wire.StageDone,
}

func stageTimeout(stage wire.Stage) time.Duration {
	switch stage {
	case wire.StageStarting, wire.StageWriting:
		return 30 * time.Minute
	case wire.StageRebooting:
		return 40 * time.Minute
	}
	return time.Hour
}

// stall says how a live attempt is overdue, or "". It is never stored: a
// timeout proves nothing about the disk, and a slow host may still finish.
func (d *decision) stall() string {
	attempt := d.Record.Attempt
	if attempt.Phase == PhaseClaimed && !d.connected {
		return "the host fell silent while it was writing its disk"
	}
	limit := stageTimeout(attempt.Stage)
	if left := attempt.StageUpdate.Add(limit).Sub(d.Now); left > 0 {
		d.recheckIn(left)
		return ""
	}
	return fmt.Sprintf("the stage %q has made no progress for %d minutes", attempt.Stage, int(limit.Minutes()))
}

func (d *decision) recheckIn(wait time.Duration) {
	if wait > 0 && (d.recheck == 0 || wait < d.recheck) {
		d.recheck = wait
	}
}

// state sums the host up in a word and a sentence.
func (d *decision) state() (v1beta1.HostState, string) {
	switch phase := d.Record.Phase(); {
	case d.Record.AwaitsDiscovery:
		return d.Record.Reclaim.state()
	case phase != "" && phase != PhaseVoid:
		return d.installState()
	}
	pick := func(unbound, bound v1beta1.HostState) v1beta1.HostState {
		if d.Record.Binding.Bound() {
			return bound
		}
		return unbound
	}
	switch {
	case d.Inventory.Boot.MediumLost:
		return pick(v1beta1.StateDisconnectedUnbound, v1beta1.StateDisconnected), mediumLostMessage
	case !d.connected:
		return pick(v1beta1.StateDisconnectedUnbound, v1beta1.StateDisconnected), disconnectedMessage
	case !hasInventory(&d.Inventory):
		return pick(v1beta1.StateDiscoveringUnbound, v1beta1.StateDiscovering), "The host has not reported its CPUs and memory."
	case len(d.verdict.failures) > 0:
		return pick(v1beta1.StateInsufficientUnbound, v1beta1.StateInsufficient), strings.Join(d.verdict.failures, " ")
	}
	return pick(v1beta1.StateKnownUnbound, v1beta1.StateKnown), d.nextStep()
}

// nextStep tells the operator what a healthy host waits for, and what an install would erase.
func (d *decision) nextStep() string {
	var step string
	switch bound := d.Record.Binding.Bound(); {
	case d.fault != nil:
		return "The install cannot start: " + sentence(d.fault.Message)
	case d.Record.erasing():
		return "The host's disks are being erased."
	case !bound && d.Agent.Spec.Approved:
		step = "The host is approved and waits to be bound to a cluster or an InstallProfile."
	case !bound:
		step = "The host waits to be approved, and bound to a cluster or an InstallProfile."
	case !d.Agent.Spec.Approved:
		step = "The host waits to be approved."
	case d.nodeCleanupOwed():
		step = "The host waits for its old Node to be removed. " + d.CleanupError
	default:
		step = cmp.Or(d.InstallHeld, d.Target.Waiting, "The host waits for a disk, or for its Ignition endpoint, to become usable.")
	}
	if earlier := EarlierInstall(d.Agent, d.Record, &d.Inventory); earlier != "" {
		step += " " + earlier
	}
	if d.disk == nil {
		return step
	}
	step = fmt.Sprintf("%s An install erases %s (%s; %s).", strings.TrimSpace(step), d.disk.ID, gigabytes(d.disk.SizeBytes), DescribeContents(d.disk))
	larger := func(other *wire.Disk) bool { return other.SizeBytes > d.disk.SizeBytes && d.disks.eligible(other) }
	if !d.Record.Binding.Bound() && d.wishes.Disk == "" && d.disks.find(larger) != nil {
		step += " One that needs more room erases a larger disk, unless a disk is named."
	}
	return step
}

func (d *decision) installState() (v1beta1.HostState, string) {
	attempt := d.Record.Attempt
	release := fmt.Sprintf("annotate the Agent with %s=%s", v1alpha1.ReleaseAttemptAnnotation, attempt.ID)
	strayed := fmt.Sprintf("The host is installed but booted the discovery image. Boot it from %s; or, to install again, %s.", attempt.Disk.ID, release)
	switch attempt.Phase {
	case PhaseFailed:
		if d.InstallHeld != "" {
			return v1beta1.StateError, fmt.Sprintf("%s The next try is ready. %s", sentence(attempt.Info), d.InstallHeld)
		}
		return v1beta1.StateError, fmt.Sprintf("%s The install starts again when its profile or disk is changed; to retry as it is, %s.%s", sentence(attempt.Info), release, d.retryObstacle())
	case PhaseLost:
		return v1beta1.StateError, fmt.Sprintf("%s Check the disk; to install again, %s.", sentence(attempt.Info), release)
	case PhaseWritten, PhaseDone:
		if d.backInDiscovery() && (attempt.Phase == PhaseWritten || d.Record.Binding.Cluster != "") {
			return v1beta1.StateInstallingPendingUserAction, strayed
		}
	}
	if attempt.Phase == PhaseDone {
		if d.Record.Binding.Cluster != "" {
			return v1beta1.StateAddedToExistingCluster, withInfo(fmt.Sprintf("The host has joined %s as the Node %s", d.Record.Binding.Cluster, attempt.Plan.NodeName), attempt.Info)
		}
		if d.backInDiscovery() {
			return v1beta1.StateInstalled, strayed
		}
		return v1beta1.StateInstalled, "The installed system has booted and called home."
	}
	if !attempt.NodeReadyAt.IsZero() {
		d.recheckIn(attempt.NodeReadyAt.Add(CSRWait).Sub(d.Now))
	}
	switch stall := d.stall(); {
	case stall != "" && attempt.Stage == wire.StageRebooting && strings.HasPrefix(attempt.Info, "the certificate request"):
		return v1beta1.StateInstallingPendingUserAction, withInfo("The host has not joined", attempt.Info)
	case stall != "" && attempt.Stage == wire.StageRebooting:
		return v1beta1.StateInstallingPendingUserAction, withInfo("The installed system has not been heard from; check the boot order and look at the console", attempt.Info)
	case stall != "":
		return v1beta1.StateError, withInfo("The install is overdue: "+stall+"; look at the host's console", attempt.Info)
	case attempt.Phase == PhaseOffered:
		return v1beta1.StateInstalling, withInfo(string(attempt.Stage), attempt.Info)
	}
	return v1beta1.StateInstallingInProgress, withInfo(string(attempt.Stage), attempt.Info)
}

// retryObstacle says what holds up the next try of a failed install, after a space.
func (d *decision) retryObstacle() string {
	obstacles := d.verdict.failures
	switch {
	case d.Inventory.Boot.MediumLost:
		obstacles = []string{mediumLostMessage}
	case !d.connected:
		obstacles = []string{disconnectedMessage}
	case d.fault != nil:
		obstacles = []string{sentence(d.fault.Message)}
	}
	if len(obstacles) == 0 {
		return ""
	}
	return " No try can start now: " + strings.Join(obstacles, " ")
}

func withInfo(text, info string) string {
	if info == "" {
		return text
	}
	return text + ": " + info
}

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }
