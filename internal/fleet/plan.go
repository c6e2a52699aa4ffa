package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Change is what someone asks of a host. Empty fields change nothing.
type Change struct {
	Approve bool `json:"approve,omitempty"`
	Unbind  bool `json:"unbind,omitempty"`
	// Cluster is a name in the host's namespace, or namespace/name.
	Cluster  string `json:"cluster,omitempty"`
	Profile  string `json:"profile,omitempty"`
	Hostname string `json:"hostname,omitempty"`
	Disk     string `json:"disk,omitempty"`
}

// Plan is a change that has been worked out and can be shown.
type Plan struct {
	Lines []string `json:"lines"`
	// Dangerous plans destroy data or stop workloads, and need a yes.
	Dangerous bool `json:"dangerous"`
	// Cautions are the lines about a consequence elsewhere. A person is asked, and a script is not.
	Cautions []string `json:"-"`
	// Erases is the disk that the plan shows as erased, if any.
	Erases wire.DiskPin `json:"-"`

	host    *Host
	change  Change
	agent   *v1beta1.Agent
	machine *metal3.BareMetalHost
}

// Plan works a change out. It reads the cluster and the profile, so that a slip of the finger is caught now.
func (h *Host) Plan(ctx context.Context, c client.Reader, change Change) (*Plan, error) {
	if h.Agent == nil {
		return nil, fmt.Errorf("%s has not appeared yet; see \"rackwake why %[1]s\"", h.ID())
	}
	if h.unreadable != nil {
		return nil, fmt.Errorf("what a change would do to %s is not known: %w", h.Title(), h.unreadable)
	}
	p := &Plan{host: h, change: change, agent: h.Agent.DeepCopy(), machine: h.Machine.DeepCopy()}
	if h.machineHidden {
		p.say("You may not read the BareMetalHost of %s, which can undo this, choose another disk, or reset the host with no drain.", h.Title())
	}
	if change.Unbind {
		p.unbind()
		p.showSet(ctx, c)
		return p, p.checkFixedCluster(ctx, c)
	}
	if p.undoesUnbinding() {
		p.rebind()
		return p, nil
	}
	if h.Record.Committed() && change != (Change{Approve: true}) {
		return nil, fmt.Errorf("%s is installed, or is being; to install it anew, first run \"rackwake unbind %s\"", h.Title(), h.ID())
	}
	if err := errors.Join(p.bind(ctx, c), p.checkFixedCluster(ctx, c), p.name()); err != nil {
		return nil, err
	}
	if change.Approve {
		p.agent.Spec.Approved = true
		p.say("Approve %s: %s.", h.Title(), host.Fingerprint(&h.Inventory))
	}
	p.showSet(ctx, c)
	return p, p.showDisk(p.profile(ctx, c))
}

// HasBegun reports whether the host's install is already the one that a change asks for.
func (h *Host) HasBegun(change Change) bool {
	if h.Agent == nil || !h.Record.Committed() || change.Cluster+change.Profile == "" {
		return false
	}
	p, sameDisk := &Plan{host: h, change: change, agent: h.Agent}, change.Disk == ""
	if disk, err := h.FindDisk(change.Disk); !sameDisk && err == nil {
		sameDisk = disk.HasID(h.Agent.Status.InstallationDiskID)
	}
	// The spec may have been edited since.
	cluster, profile := h.Record.Binding.Cluster, h.Record.Attempt.Plan.Wishes.Profile
	stands := cluster == host.WantedCluster(h.Agent) && profile == host.ProfileOf(h.Agent)
	return stands && sameDisk && (change.Cluster == "" || p.cluster().String() == cluster) && (change.Profile == "" || change.Profile == profile)
}

func (p *Plan) say(format string, args ...any) {
	p.Lines = append(p.Lines, usertext.Printable(fmt.Sprintf(format, args...), 1000))
}

// steer also changes the BareMetalHost's annotation if it has one, since that would undo the Agent's change.
func (p *Plan) steer(annotation, value string) {
	if p.machine == nil {
		return
	}
	if _, set := p.machine.Annotations[annotation]; set {
		p.machine.Annotations[annotation] = value
	}
}

func (p *Plan) cluster() client.ObjectKey {
	if strings.Contains(p.change.Cluster, "/") {
		return kube.ParseKey(p.change.Cluster)
	}
	return client.ObjectKey{Namespace: p.agent.Namespace, Name: p.change.Cluster}
}

func (p *Plan) setCluster(key client.ObjectKey) {
	p.agent.Spec.ClusterDeploymentName = &v1beta1.ClusterReference{Namespace: key.Namespace, Name: key.Name}
	p.steer(metal3.ClusterAnnotation, key.String())
}

func (p *Plan) setProfile(name string) {
	metav1.SetMetaDataAnnotation(&p.agent.ObjectMeta, v1alpha1.InstallProfileAnnotation, name)
	p.steer(v1alpha1.InstallProfileAnnotation, name)
}

func (p *Plan) bind(ctx context.Context, c client.Reader) error {
	exists := func(kind string, key client.ObjectKey, object client.Object, remedy string) error {
		if err := c.Get(ctx, key, object); apierrors.IsNotFound(err) {
			return fmt.Errorf("the %s %s does not exist; make it with %q", kind, key, remedy)
		}
		return nil // Someone may name what they may not read.
	}
	if name := p.change.Profile; name != "" {
		if err := exists("InstallProfile", client.ObjectKey{Namespace: p.agent.Namespace, Name: name}, &v1alpha1.InstallProfile{}, "rackwake profile create"); err != nil {
			return err
		}
		p.setProfile(name)
		p.say("Give %s the profile %s.", p.host.Title(), name)
	}
	if p.change.Cluster == "" {
		return nil
	}
	key := p.cluster()
	p.setCluster(key)
	p.say("Bind %s to the cluster %s.", p.host.Title(), key)
	return exists("ClusterDeployment", key, &hivev1.ClusterDeployment{}, "rackwake cluster import")
}

// checkFixedCluster refuses what the hub would. For someone who may not read the InfraEnv, the hub still does.
func (p *Plan) checkFixedCluster(ctx context.Context, c client.Reader) error {
	env := &v1beta1.InfraEnv{}
	if (p.change.Unbind || p.change.Cluster != "") && c.Get(ctx, client.ObjectKey{Namespace: p.agent.Namespace, Name: p.host.Record.InfraEnv}, env) == nil {
		if fixed := host.ClusterKey(env.Spec.ClusterRef, env.Namespace); fixed != "" && fixed != host.WantedCluster(p.agent) {
			return fmt.Errorf("the InfraEnv %s binds its hosts to %s for good; to use %s elsewhere, forget it and boot it from another image", env.Name, fixed, p.host.Title())
		}
	}
	return nil
}

func (p *Plan) name() error {
	if name := p.change.Hostname; name != "" {
		if flaw := host.HostnameFlaw(name); flaw != "" {
			return fmt.Errorf("%s; choose another", flaw)
		}
		p.agent.Spec.Hostname = name
		p.steer(metal3.HostnameAnnotation, name)
		p.say("Name it %s.", name)
	}
	return nil
}

// Apply carries the plan out. If the host has changed meanwhile, it goes on only if the plan would read the same.
func (p *Plan) Apply(ctx context.Context, c client.Client) error {
	for tries := 1; ; tries++ {
		err := p.write(ctx, c)
		if !apierrors.IsConflict(err) || tries == 5 {
			return err
		}
		fresh, err := Get(ctx, c, client.ObjectKeyFromObject(p.agent))
		if err != nil {
			return err
		}
		again, err := fresh.Plan(ctx, c, p.change)
		if err != nil {
			return err
		}
		if !p.covers(again) {
			return errors.New("the host changed after the plan was shown; run the command again")
		}
		p = again
	}
}

// covers allows a caution to have lapsed, as when the command's other hosts have filled a set.
func (p *Plan) covers(again *Plan) bool {
	lapsed := func(line string) bool {
		return slices.Contains(p.Cautions, line) && !slices.Contains(again.Cautions, line)
	}
	return slices.Equal(again.Lines, slices.DeleteFunc(slices.Clone(p.Lines), lapsed))
}

func (p *Plan) write(ctx context.Context, c client.Client) error {
	if p.machine == nil || maps.Equal(p.machine.Annotations, p.host.Machine.Annotations) {
		return c.Patch(ctx, p.agent.DeepCopy(), kube.LockedPatch(p.host.Agent))
	}
	if p.host.Record.Committed() && !p.change.Unbind {
		return p.writeRebinding(ctx, c)
	}
	// The BareMetalHost's change alone may start the install, so the disk is pinned first. So may
	// the pin, under the old binding, so it waits for a sign that the change will be taken.
	if err := c.Patch(ctx, p.machine.DeepCopy(), client.MergeFrom(p.host.Machine), client.DryRunAll); err != nil {
		return err
	}
	pinned := p.host.Agent.DeepCopy()
	pinned.Spec.InstallationDiskID, pinned.Spec.InstallationDiskPath = p.agent.Spec.InstallationDiskID, p.agent.Spec.InstallationDiskPath
	if err := c.Patch(ctx, pinned, kube.LockedPatch(p.host.Agent)); err != nil {
		return err
	}
	if err := c.Patch(ctx, p.machine.DeepCopy(), client.MergeFrom(p.host.Machine)); err != nil {
		return fmt.Errorf("its binding is as it was, and any disk that was shown is now chosen: %w", err)
	}
	return c.Patch(ctx, p.agent.DeepCopy(), client.MergeFrom(p.host.Agent))
}
