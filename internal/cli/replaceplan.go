package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/wire"
)

func (r *replacement) plan(ctx context.Context) ([]string, error) {
	if err := r.checkHosts(ctx); err != nil {
		return nil, err
	}
	old, spare := r.old, r.spare
	r.change = fleet.Change{Approve: true, Cluster: old.Record.Binding.Cluster, Profile: old.Agent.Annotations[v1alpha1.InstallProfileAnnotation], Hostname: old.Name()}
	// The role that it takes over decides how large a disk it needs.
	equipped := *spare
	equipped.Agent = r.equipped()
	plan, err := equipped.Plan(ctx, r.api, r.change)
	if err != nil {
		return nil, err
	}
	r.disk, r.network = plan.Erases, networkMove{}
	network := []string{"Its OpenStackBaremetalSet gives the spare its addresses."}
	if old.Agent.Labels[ospv1.HostnameLabel] == "" {
		if network, err = r.network.plan(ctx, r.api, old, spare); err != nil {
			return nil, err
		}
	}
	disks := "Its disks stay as they are."
	if r.disk.WWN+r.disk.Serial != "" && slices.ContainsFunc(old.Inventory.Disks, func(d wire.Disk) bool { return r.disk.Identifies(&d) }) {
		disks = "The disk that is ERASED below has the serial number or WWN of one of its own."
	}
	lines := slices.Concat([]string{"Power " + old.Title() + " off, delete its Agent, and remove its Node. " + disks}, network, []string{"Copy its role, its Node's labels and its own labels."})
	if kept := r.sparesOwnSettings(); len(kept) > 0 {
		lines = append(lines, "These annotations of the spare's BareMetalHost win over what is copied: "+strings.Join(kept, ", ")+".")
	}
	return append(lines, plan.Lines...), nil
}

// planAgain comes before the first step, since a question can wait for hours.
func (r *replacement) planAgain(ctx context.Context) (err error) {
	disk := r.disk
	if r.old, err = reread(ctx, r.api, r.old); err != nil {
		return err
	}
	if r.spare, err = reread(ctx, r.api, r.spare); err != nil {
		return err
	}
	lines, err := r.plan(ctx)
	if err == nil && (!slices.Equal(lines, r.shown) || r.disk != disk) {
		return errors.New("the hosts changed after the plan was shown, so nothing was done; run the command again")
	}
	return err
}

func reread(ctx context.Context, c client.Reader, h *fleet.Host) (*fleet.Host, error) {
	return fleet.Get(ctx, c, client.ObjectKeyFromObject(h.Agent))
}

func checkSpare(spare *fleet.Host) error {
	if spare.Agent == nil || !slices.Contains([]v1beta1.HostState{v1beta1.StateKnownUnbound, v1beta1.StateInsufficientUnbound}, spare.Agent.Status.DebugInfo.State) {
		return fmt.Errorf("%s is no spare: it must be unbound and in discovery", spare.Title())
	}
	return nil
}

func (r *replacement) checkHosts(ctx context.Context) error {
	old, spare := r.old, r.spare
	if old.Agent == nil || !old.Record.Binding.Bound() {
		return fmt.Errorf("%s is not bound, so there is nothing to hand on", old.Title())
	}
	if err := checkSpare(spare); err != nil {
		return err
	}
	switch card := r.misleadingCard(); {
	case old.Agent.Namespace != spare.Agent.Namespace:
		return fmt.Errorf("%s and %s are in different namespaces", old.Title(), spare.Title())
	case card != "":
		return fmt.Errorf("the card %s is now in %s, and the BareMetalHost %s would take that for its own machine; first give the spare a BareMetalHost, or the old one a bootMACAddress that it still has",
			card, spare.Title(), old.Machine.Name)
	case r.assumeOff:
	case !old.HasBMC():
		return fmt.Errorf("%s has no BMC; power it off yourself, and give --assume-off", old.Title())
	case old.PowerRefusal("off") != nil:
		return fmt.Errorf("cannot power off %s: %w, or power it off yourself and give --assume-off", old.Title(), old.PowerRefusal("off"))
	case !old.UnderMetal3():
		if notice := r.pauseNotice(ctx); notice != "" {
			return fmt.Errorf("cannot power off %s. %s", old.Title(), strings.TrimSuffix(notice, "."))
		}
	}
	return nil
}

// misleadingCard returns a MAC by which the old BareMetalHost would find the spare, once its own Agent has gone.
func (r *replacement) misleadingCard() string {
	if r.old.Machine == nil || r.spare.Machine != nil {
		return ""
	}
	for _, mac := range host.MACs(&r.spare.Inventory) {
		if slices.Contains(rack.MarksOf(r.old.Machine), mac) {
			return mac
		}
	}
	return ""
}

func (r *replacement) sparesOwnSettings() (names []string) {
	if r.spare.Machine == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.spare.Machine.Annotations)) {
		if strings.HasPrefix(name, metal3.NodeLabelAnnotationPrefix) || strings.HasPrefix(name, metal3.AgentLabelAnnotationPrefix) ||
			name == metal3.PoolAnnotation || name == metal3.InstallerArgsAnnotation || name == metal3.IgnitionAnnotation {
			names = append(names, name)
		}
	}
	return names
}
