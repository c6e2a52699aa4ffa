package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/wire"
)

// profile returns what the host would be installed with, or nil if there is none or the user may not read it.
func (p *Plan) profile(ctx context.Context, c client.Reader) *v1alpha1.InstallProfileSpec {
	var cluster *hivev1.ClusterDeployment
	if wanted := host.WantedCluster(p.agent); wanted != "" {
		if cluster = new(hivev1.ClusterDeployment); c.Get(ctx, kube.ParseKey(wanted), cluster) != nil {
			cluster = nil
		}
	}
	key, standIn := host.ChooseProfile(p.agent, cluster, p.host.Record)
	if standIn != nil {
		return &standIn.Spec
	}
	profile := &v1alpha1.InstallProfile{}
	if key.Name == "" || c.Get(ctx, key, profile) != nil {
		return nil
	}
	return &profile.Spec
}

// lacksCluster is false with no profile, so that the plan then warns of an install.
func (p *Plan) lacksCluster(profile *v1alpha1.InstallProfileSpec) bool {
	hasCluster := host.WantedCluster(p.agent) != "" || p.machine != nil && p.machine.Annotations[metal3.ClusterAnnotation] != ""
	return profile != nil && !hasCluster && !p.host.Record.Committed() && profile.Join != v1alpha1.JoinNone
}

// disk returns the one that was asked for, else the hub's choice. That of an unbound host may be too small for the profile.
func (p *Plan) disk(profile *v1alpha1.InstallProfileSpec) (disk *wire.Disk, err error) {
	hinted := p.machine != nil && rack.HasHints(p.machine)
	if disk = p.host.Disk(); p.change.Disk != "" {
		if disk, err = p.host.FindDisk(p.change.Disk); err != nil {
			return nil, err
		}
		p.agent.Spec.InstallationDiskID, p.agent.Spec.InstallationDiskPath = disk.ID, ""
		if (hinted || p.host.machineHidden && rack.WasHinted(p.agent)) && !p.overrulesHints() {
			return nil, fmt.Errorf("the BareMetalHost %s chooses the disk; edit its spec.rootDeviceHints", p.agent.Labels[v1beta1.BareMetalHostLabel])
		}
	}
	switch {
	case profile == nil || p.host.Record.Committed():
		return disk, nil
	case hinted && p.change.Disk == "":
		return p.hintedDisk(*profile), nil
	case disk == nil:
		return nil, nil
	}
	fitting, fault := host.DiskUnder(*profile, p.agent, p.host.Record, &p.host.Inventory)
	if fault != nil && p.change.Disk != "" {
		return nil, fmt.Errorf("%s: %s", p.host.Title(), strings.Replace(fault.Message, "set spec.installation_disk_id to", "name", 1))
	}
	return cmp.Or(fitting, disk), nil
}

// overrulesHints makes the Agent's disk stand against hints whose own has failed. New hints, which may be unseen, would undo that.
func (p *Plan) overrulesHints() bool {
	if p.machine == nil || p.host.Record.Committed() || !rack.HintsAreStuck(p.host.Agent, p.host.Record) {
		return false
	}
	rack.OverruleHints(p.agent)
	steered := p.agent.DeepCopy()
	rack.SteerDisk(p.machine, steered, p.host.Record)
	return steered.Spec.InstallationDiskID == p.agent.Spec.InstallationDiskID
}

// hintedDisk returns the one that the hints choose, or nil. They choose anew once the profile's size applies, whatever is pinned.
func (p *Plan) hintedDisk(profile v1alpha1.InstallProfileSpec) *wire.Disk {
	bound := p.agent.DeepCopy()
	for i := range bound.Status.Inventory.Disks {
		shown := &bound.Status.Inventory.Disks[i]
		shown.InstallationEligibility.Eligible = host.EligibleUnder(profile, bound, &p.host.Inventory, shown.ID)
	}
	rack.SteerDisk(p.machine, bound, p.host.Record)
	disk, _ := host.DiskUnder(profile, bound, p.host.Record, &p.host.Inventory) // With a fault there is none.
	return disk
}

// showDisk also pins the disk that it shows, so that no other can be chosen after the yes.
// That holds for a host that lacks a cluster too, since an edit of its profile can start the install.
func (p *Plan) showDisk(profile *v1alpha1.InstallProfileSpec) error {
	disk, err := p.disk(profile)
	if err != nil {
		return err
	}
	spec := &p.agent.Spec
	bound := host.WantedCluster(p.agent) != "" || p.agent.Annotations[v1alpha1.InstallProfileAnnotation] != ""
	if p.Dangerous = bound && spec.Approved && !p.host.Record.Committed(); disk == nil && p.Dangerous {
		if p.machine != nil && rack.HasHints(p.machine) {
			return fmt.Errorf("no disk of %s fits both its profile and the spec.rootDeviceHints of the BareMetalHost %s; change one of them, or see \"rackwake why %s\"", p.host.Title(), p.machine.Name, p.host.ID())
		}
		return fmt.Errorf("%s has no disk to install to; see \"rackwake why %s\"", p.host.Title(), p.host.ID())
	}
	if p.Dangerous {
		spec.InstallationDiskID, spec.InstallationDiskPath, p.Erases = disk.ID, "", disk.Pin()
	}
	opening := "This starts an install, which"
	if p.lacksCluster(profile) {
		p.say("Its profile joins a cluster, so nothing starts until it is bound to one, or the profile gets join: None.")
		opening = "The install then"
	}
	if earlier := host.EarlierInstall(p.agent, p.host.Record, &p.host.Inventory); p.Dangerous && earlier != "" {
		p.say("Nothing starts while the check no-earlier-install fails: %s", earlier)
		opening = "The install then"
	}
	if p.Dangerous {
		p.say("%s ERASES this disk of %s:", opening, p.host.Title())
		p.Lines = append(p.Lines, DescribeDisk(disk)...)
	}
	return nil
}
