package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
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
	if disk = p.host.Disk(); p.change.Disk != "" {
		if disk, err = p.host.FindDisk(p.change.Disk); err != nil {
			return nil, err
		}
		if p.machine != nil && p.machine.Spec.RootDeviceHints != nil {
			return nil, fmt.Errorf("the BareMetalHost %s chooses the disk; edit its spec.rootDeviceHints", p.machine.Name)
		}
		p.agent.Spec.InstallationDiskID, p.agent.Spec.InstallationDiskPath = disk.ID, ""
	}
	if profile == nil || disk == nil || p.host.Record.Committed() {
		return disk, nil
	}
	fitting, fault := host.DiskUnder(*profile, p.agent, p.host.Record, &p.host.Inventory)
	if fault != nil && p.change.Disk != "" {
		return nil, fmt.Errorf("%s: %s", p.host.Title(), strings.Replace(fault.Message, "set spec.installation_disk_id to", "name", 1))
	}
	return cmp.Or(fitting, disk), nil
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
		return fmt.Errorf("%s has no disk to install to; see \"rackwake why %s\"", p.host.Title(), p.host.ID())
	}
	if p.Dangerous {
		spec.InstallationDiskID, spec.InstallationDiskPath = disk.ID, ""
	}
	opening := "This starts an install, which"
	if p.lacksCluster(profile) {
		p.say("Its profile joins a cluster, so nothing starts until it is bound to one, or the profile gets join: None.")
		opening = "The install then"
	}
	if p.Dangerous {
		p.say("%s ERASES this disk of %s:", opening, p.host.Title())
		p.Lines = append(p.Lines, DescribeDisk(disk)...)
	}
	return nil
}
