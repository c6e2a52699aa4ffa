package backup

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/usertext"
)

const machineKind = "BareMetalHost"

// checkMachines looks for those that the backup would reset, stop or bind anew, and that may have gone into service since.
func (r *Restore) checkMachines(ctx context.Context) error {
	records := map[client.ObjectKey]*host.Record{}
	for _, o := range r.backup.Objects {
		if name := o.Labels[v1beta1.BareMetalHostLabel]; o.Kind == "Agent" && name != "" {
			if record, err := host.DecodeRecord(o.Annotations[v1alpha1.RecordAnnotation]); err == nil {
				records[client.ObjectKey{Namespace: o.Namespace, Name: name}] = &record
			}
		}
	}
	var owed, unwritten []*Object
	var agents liveAgents
	list := r.newAgentLister(ctx)
	for _, o := range r.Missing {
		if o.Kind != machineKind {
			continue
		}
		machine := &metal3.BareMetalHost{}
		if err := o.into(machine); err != nil {
			return err
		}
		if agents == nil {
			var err error
			if agents, err = readLiveAgents(list); err != nil {
				return err
			}
		}
		record := records[client.ObjectKeyFromObject(o)]
		if live := agents.usedHostOf(machine); live != nil {
			if wouldRebind(machine, live.Agent) {
				r.silenced = append(r.silenced, o)
			}
			record = &live.Record
		}
		if wouldBeStopped(machine, record) {
			owed = append(owed, o)
		}
		if awaitsInstall(machine, record) && !slices.Contains(r.silenced, o) {
			unwritten = append(unwritten, o)
		}
	}
	if len(r.silenced) > 0 {
		r.warn("The binding of %s has changed since the backup, such as that of the %s. It stays as it is now, so the BareMetalHost comes back without its cluster and profile.",
			usertext.Count(len(r.silenced), "machine"), r.silenced[0])
	}
	r.caution(owed, "machine", `If they are running, the hub will reset or power off %s, such as the %s. If any has gone into service since the backup, run "rackwake pause" first.`)
	return r.checkPending(ctx, list, unwritten)
}

func wouldBeStopped(machine *metal3.BareMetalHost, agent *host.Record) bool {
	record, unreadable := rack.RecordOf(machine)
	if unreadable != nil || rack.LeftAlone(machine) || machine.Spec.BMC.Address == "" || slices.Contains(machine.Finalizers, metal3.OperatorFinalizer) {
		return false
	}
	step, _ := rack.Decide(rack.Facts{Machine: machine, Record: record, Host: agent, State: bmc.State{On: true}, ImageURL: "any"})
	return step.Power != nil
}
