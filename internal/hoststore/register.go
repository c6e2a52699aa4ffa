package hoststore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// MaxUnapproved is how many hosts of one InfraEnv may wait for approval.
const MaxUnapproved = 20000

// cacheWait bounds the wait for the cache to show a registration.
const cacheWait = 30 * time.Second

// statusWait is short, since no controller may be running.
const statusWait = time.Second

// ErrFull means that the InfraEnv has MaxUnapproved hosts.
var ErrFull = fmt.Errorf("the InfraEnv has %d unapproved hosts, which is its limit; approve or delete some", MaxUnapproved)

// ErrDeleting means that the host may register once its old Agent has gone.
var ErrDeleting = errors.New("the host's Agent is being deleted")

// Malformed is a message that no agent should send.
type Malformed string

func (m Malformed) Error() string { return string(m) }

var (
	bootIDPattern = regexp.MustCompile(`^[0-9A-Za-z_-]{8,64}$`)
	hashPattern   = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// Arrival is a registration that has been checked.
type Arrival struct {
	*wire.Registration
	// HostImage and PinnedMAC are set for a host's own image, which reaches only an Agent that has this MAC.
	HostImage, PinnedMAC string
	// Key is the ID of the key that signed the image's token.
	Key string

	id        uuid.UUID
	infraEnv  *v1beta1.InfraEnv
	inventory wire.Inventory
}

// NewArrival checks a registration.
func NewArrival(infraEnv *v1beta1.InfraEnv, registration *wire.Registration) (*Arrival, error) {
	id, err := uuid.Parse(registration.HostID)
	if err != nil || id.String() != registration.HostID || !bootIDPattern.MatchString(registration.BootID) || !hashPattern.MatchString(registration.SecretHash) {
		return nil, Malformed("hostID must be a lower-case UUID, bootID 8 to 64 letters and digits, and secretHash a SHA-256 in hex")
	}
	a := &Arrival{Registration: registration, id: id, infraEnv: infraEnv}
	a.inventory, err = normalize(registration.Inventory, func(*wire.Disk) bool { return false })
	return a, err
}

// MACs returns the host's MAC addresses, of which there is at least one.
func (a *Arrival) MACs() []string { return host.MACs(&a.inventory) }

// Marks returns what the host can be recognised by.
func (a *Arrival) Marks() []string { return host.Marks(&a.inventory) }

func (a *Arrival) boot(now time.Time) host.Boot {
	boot := host.BootOf(a.Registration, now)
	boot.HostImage, boot.Key = a.HostImage, a.Key
	return boot
}

// Register finds or makes the Agent of a host, and notes its new boot.
func (s *Store) Register(ctx context.Context, a *Arrival) (client.ObjectKey, error) {
	get := func(key client.ObjectKey) (*v1beta1.Agent, error) { return s.Agents.Get(key), nil }
	for tries := 1; ; tries++ {
		key, known, err := s.locate(a, get)
		if err == nil && known == nil {
			err = s.create(ctx, key, a)
		} else if err == nil {
			err = s.welcomeBack(ctx, known, a)
		}
		if stale := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || known != nil && apierrors.IsNotFound(err); !stale || tries == maxSwaps {
			return key, err
		}
		get = func(key client.ObjectKey) (*v1beta1.Agent, error) {
			agent := &v1beta1.Agent{}
			if err := s.live.Get(ctx, key, agent); err != nil {
				return nil, client.IgnoreNotFound(err)
			}
			return agent, nil
		}
	}
}

func normalize(inventory wire.Inventory, keep func(*wire.Disk) bool) (wire.Inventory, error) {
	inventory, err := host.Normalize(inventory.Clone(), keep)
	if err != nil {
		return inventory, Malformed(err.Error())
	}
	return inventory, nil
}

// Report replaces the inventory, in memory, with one that the host has sent.
func (h *Host) Report(reported wire.Inventory) error {
	inventory, err := normalize(reported, host.NeededDisk(h.Agent, h.Record))
	if err != nil {
		return err
	}
	if len(host.MACs(&h.Inventory)) > 0 && !host.SameMachine(&h.Inventory, &inventory) {
		return host.Refusal("the inventory has no MAC address in common with this host's")
	}
	return h.SetInventory(inventory)
}

// locate returns the name that the host has or is to have, and its Agent if there is one.
func (s *Store) locate(a *Arrival, get func(client.ObjectKey) (*v1beta1.Agent, error)) (client.ObjectKey, *v1beta1.Agent, error) {
	namespace := a.infraEnv.Namespace
	ownNames := []string{a.HostID, host.SecondName(a.id, &a.inventory)}
	var names []string
	// A whole batch of boards may share one ID, so the search goes by MAC.
	for _, mac := range host.MACs(&a.inventory) {
		for _, agent := range s.WithMAC(mac) {
			if record, err := RecordOf(agent); err == nil && agent.Namespace == namespace && record.HostID == a.HostID {
				names = append(names, agent.Name)
			}
		}
	}
	slices.Sort(names)
	var free client.ObjectKey
	for _, name := range append(slices.Compact(names), ownNames...) {
		key := client.ObjectKey{Namespace: namespace, Name: name}
		agent, err := get(key)
		if err != nil {
			return key, nil, err
		}
		if agent == nil {
			if free.Name == "" && slices.Contains(ownNames, name) {
				free = key
			}
		} else if h, _ := Read(agent); len(host.MACs(&h.Inventory)) == 0 || host.SameMachine(&h.Inventory, &a.inventory) {
			return key, agent, nil
		}
	}
	if free.Name == "" {
		return free, nil, host.Refusal("other hardware holds both names that this host could have; delete the stale Agent " + ownNames[1])
	}
	return free, nil, nil
}

func (s *Store) create(ctx context.Context, key client.ObjectKey, a *Arrival) error {
	s.mu.Lock()
	waiting := s.unapproved[client.ObjectKeyFromObject(a.infraEnv)]
	s.mu.Unlock()
	if waiting >= MaxUnapproved {
		return ErrFull
	}
	h := &Host{Agent: &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}}
	h.Record = host.Record{Version: host.RecordVersion, HostID: a.HostID, Boot: a.boot(time.Now())}
	h.enrol(a)
	if err := errors.Join(h.SetInventory(a.inventory), h.Stamp()); err != nil {
		return err
	}
	// Before the write, so that the controller's first look finds the host connected.
	s.Presence.Touch(key, time.Now())
	return s.api.Create(ctx, h.Agent)
}

// enrol gives the Agent the spec and labels of a new host of the InfraEnv.
func (h *Host) enrol(a *Arrival) {
	agent, env := h.Agent, a.infraEnv
	h.Record.InfraEnv = env.Name
	agent.Spec = v1beta1.AgentSpec{Approved: env.Spec.AgentApproval != nil && env.Spec.AgentApproval.AutoApprove}
	if key := host.ClusterKey(env.Spec.ClusterRef, env.Namespace); key != "" {
		namespace, name, _ := strings.Cut(key, "/")
		agent.Spec.ClusterDeploymentName = &v1beta1.ClusterReference{Namespace: namespace, Name: name}
	}
	agent.Labels = map[string]string{}
	maps.Copy(agent.Labels, env.Spec.AgentLabels)
	if a.Simulated {
		agent.Labels[v1alpha1.SimulatedLabel] = "true"
	}
	delete(agent.Annotations, v1alpha1.InstallProfileAnnotation)
	delete(agent.Annotations, v1alpha1.InstalledNetworkAnnotation)
	inherited := map[string]string{}
	for _, name := range usertext.List(env.Annotations[v1beta1.PropagateNodeLabelsAnnotation]) {
		if value, ok := env.Labels[name]; ok {
			inherited[name] = value
		}
	}
	if len(inherited) > 0 {
		agent.Spec.NodeLabels = inherited
		h.annotate(v1beta1.InheritedNodeLabelsAnnotation, strings.Join(slices.Sorted(maps.Keys(inherited)), ","))
	}
	controllerutil.AddFinalizer(agent, v1beta1.AgentFinalizer)
}

func (s *Store) welcomeBack(ctx context.Context, known *v1beta1.Agent, a *Arrival) error {
	if known.DeletionTimestamp != nil {
		return ErrDeleting
	}
	now := time.Now()
	h, err := Read(known.DeepCopy())
	if errors.Is(err, ErrNoRecord) {
		var adopted bool
		if h.Record, adopted = host.Adopt(h.Agent, &h.Inventory, now); !adopted {
			// Nobody can have approved hardware that this hub had not seen.
			h.Record, h.Agent.Spec.Approved = host.Record{Version: host.RecordVersion, InfraEnv: a.infraEnv.Name}, false
		}
		h.Record.HostID = a.HostID
	} else if err != nil {
		return err
	}
	if err := h.refuseCopy(a); err != nil {
		return err
	}
	if macs := host.MACs(&h.Inventory); a.PinnedMAC != "" && len(macs) > 0 && !slices.Contains(macs, a.PinnedMAC) {
		return host.Refusal("this image belongs to another machine")
	}
	if err := h.Report(a.Inventory); err != nil {
		return err
	}
	switch boot := h.Record.Boot; {
	case boot.ID != a.BootID:
		h.Record = h.Record.Rebooted(a.boot(now), &h.Inventory, now)
		h.followInfraEnv(a)
		// An installed host keeps its approval until the install is given up.
		if !h.Record.Committed() && !h.Record.InheritsApproval(a.infraEnv) {
			h.Agent.Spec.Approved = false
		}
	case boot.SecretHash != a.SecretHash:
		return host.Refusal("this boot has registered with another secret")
	default:
		h.Record = h.Record.Reregistered(a.boot(now))
	}
	s.Presence.Touch(h.Key(), now)
	return s.write(ctx, known, h)
}

// refuseCopy keeps a simulated host and a real one with the same identity from taking each other's install.
func (h *Host) refuseCopy(a *Arrival) error {
	// The label comes second to the record, since anyone may set it or take it off.
	boot, known := h.Record.Boot, h.Record.Committed() || len(host.MACs(&h.Inventory)) > 0
	switch {
	case a.Simulated && (boot.Real || !boot.Simulated && known && h.Agent.Labels[v1alpha1.SimulatedLabel] == ""):
		return host.Refusal("this is the identity of a real host; change the simulated one's serial numbers, UUID and MAC addresses")
	case !a.Simulated && boot.Simulated:
		return host.Refusal(fmt.Sprintf("a simulated host has this identity; stop that, and run \"kubectl delete agent %s -n %s\"", h.Agent.Name, h.Agent.Namespace))
	}
	return nil
}

// followInfraEnv applies the policy of the InfraEnv whose image a known host has just booted.
func (h *Host) followInfraEnv(a *Arrival) {
	if h.Record.Committed() {
		return // Booting some image by accident must not unbind an installed host.
	}
	fixed := host.ClusterKey(a.infraEnv.Spec.ClusterRef, a.infraEnv.Namespace)
	if h.Record.InfraEnv != a.infraEnv.Name && (fixed == "" || fixed != host.WantedCluster(h.Agent)) {
		h.enrol(a)
	}
	h.Record.InfraEnv = a.infraEnv.Name
}

// AwaitBoot keeps the host's first poll from meeting a cache that does not know it yet, or has no state to tell.
func (s *Store) AwaitBoot(ctx context.Context, key client.ObjectKey, bootID string) {
	ctx, cancel := context.WithTimeout(ctx, cacheWait)
	defer cancel()
	s.Await(ctx, key, func(agent *v1beta1.Agent) bool {
		if agent == nil {
			return false
		}
		record, err := RecordOf(agent)
		return err == nil && record.Boot.ID == bootID
	})
	ctx, cancel = context.WithTimeout(ctx, statusWait)
	defer cancel()
	s.Await(ctx, key, func(agent *v1beta1.Agent) bool { return agent == nil || agent.Status.DebugInfo.State != "" })
}
