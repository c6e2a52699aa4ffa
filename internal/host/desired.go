package host

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/wire"
)

// Admits reports whether this is the boot's credential.
func (b Boot) Admits(secret string) bool { return sameHash(b.SecretHash, secret) }

func sameHash(hash, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(hash), []byte(wire.HashSecret(secret))) == 1
}

// Desired returns what the hub wants of the host now.
func Desired(agent *v1beta1.Agent, record Record) (wire.Desired, error) {
	desired := wire.Desired{
		Hostname:  cmp.Or(agent.Spec.Hostname, agent.Status.Inventory.Hostname),
		State:     string(agent.Status.DebugInfo.State),
		StateInfo: agent.Status.DebugInfo.StateInfo,
	}
	if attempt := record.Attempt; attempt != nil && attempt.BootID == record.Boot.ID &&
		(attempt.Phase == PhaseClaimed || attempt.Phase == PhaseOffered && agent.Spec.Approved) {
		desired.Install = &wire.Offer{
			Attempt:   attempt.ID,
			Disk:      attempt.Disk,
			Image:     attempt.Plan.Image,
			FirstBoot: wire.FirstBoot(attempt.Plan.FirstBoot),
			Released:  released(agent, record),
		}
		if attempt.Plan.FirstBoot == v1alpha1.FirstBootIgnition {
			desired.Install.CoreOSInstaller, desired.Install.InstallerArgs = attempt.Plan.Image.URL == "", attempt.Plan.Wishes.InstallerArgs
		}
	}
	if !record.Committed() {
		desired.EndpointTest = record.Endpoint.ID
	}
	if erasure := record.Erasure; record.mayErase(agent) {
		desired.Erase = &wire.Erasure{ID: erasure.ID, Method: erasure.Method, Disks: erasure.Disks}
	}
	data, err := json.Marshal(desired)
	sum := sha256.Sum256(data)
	desired.Revision = hex.EncodeToString(sum[:8])
	return desired, err
}

func released(agent *v1beta1.Agent, record Record) []string {
	return slices.Concat(record.Released, releasedByUser(agent))
}
