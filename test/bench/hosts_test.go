//go:build bench

package bench_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/agent/hubclient"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
	"github.com/rackwake/rackwake/test/rig"
)

// fleet is a hub, and the hosts that speak to it through the agent's own client.
type fleet struct {
	*hub
	config wire.BootConfig
}

func newFleet(b *testing.B) *fleet {
	b.Helper()
	image := filepath.Join(b.TempDir(), "small.iso")
	must.Succeed(b, isotest.BuiltIn(image))
	f := &fleet{hub: startHub(b, image)}
	must.Succeed(b, f.Add(b.Context(), "default", rig.InfraEnvManifest("lab", "")+"---"+rig.ProfileManifest("os", "http://127.0.0.1:1/os", fmt.Sprintf("%064d", 0), "CloudInit", "None", "")))
	env := must.Get(rig.Await(b.Context(), f, client.ObjectKey{Namespace: "default", Name: "lab"}, func(e *v1beta1.InfraEnv) bool { return e.Status.ISODownloadURL != "" }))(b)
	config := must.Get(rig.Fetch(b.Context(), f.HTTP, env.Status.BootArtifacts.DiscoveryIgnitionURL))(b).Body
	must.Succeed(b, json.Unmarshal(must.Get(ignition.FileIn(config, wire.BootConfigPath))(b), &f.config))
	return f
}

type speaker struct {
	*hubclient.Client
	host     wire.Registered
	revision string
}

func (s *speaker) await(ctx context.Context, met func(wire.Desired) bool) error {
	for {
		desired, err := s.Desired(ctx, s.host, s.revision)
		if s.revision = desired.Revision; err != nil || met(desired) {
			return err
		}
	}
}

// validated connects, registers, and returns once the host hears that it passes its checks.
func (f *fleet) validated(ctx context.Context, number int) (*speaker, error) {
	secret := rand.Text()
	connection, err := hubclient.New(f.config, secret)
	if err != nil {
		return nil, err
	}
	s := &speaker{Client: connection}
	s.host, err = s.Register(ctx, wire.Registration{
		Protocol: wire.Protocol, HostID: uuid.NewString(), BootID: rand.Text(), SecretHash: wire.HashSecret(secret), Clock: time.Now(), Inventory: sim.Inventory("bench", number),
	})
	if err != nil {
		return nil, err
	}
	return s, s.await(ctx, func(d wire.Desired) bool { return d.State == string(v1beta1.StateKnownUnbound) })
}

func (f *fleet) agentOf(b *testing.B, s *speaker) *v1beta1.Agent {
	b.Helper()
	agent := &v1beta1.Agent{}
	must.Succeed(b, f.Get(b.Context(), client.ObjectKey{Namespace: s.host.Namespace, Name: s.host.Name}, agent))
	return agent
}

// sameWrites makes the create and the status write of a registration, as a plain client.
func sameWrites(ctx context.Context, c client.Client, like *v1beta1.Agent) (*v1beta1.Agent, error) {
	agent := &v1beta1.Agent{ObjectMeta: metav1.ObjectMeta{Namespace: like.Namespace, Name: uuid.NewString(), Labels: like.Labels, Annotations: like.Annotations, Finalizers: like.Finalizers}}
	agent = agent.DeepCopy()
	if err := c.Create(ctx, agent); err != nil {
		return nil, err
	}
	before := agent.DeepCopy()
	agent.Status = *like.Status.DeepCopy()
	return agent, c.Status().Patch(ctx, agent, client.MergeFrom(before))
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func BenchmarkLatency(b *testing.B) {
	samples := sized(41, 3)
	f, ctx := newFleet(b), b.Context()
	var registering, approving, plainRegistering, plainApproving []time.Duration
	var like *v1beta1.Agent
	for i := range samples {
		var s *speaker
		registering = append(registering, timed(func() { s = must.Get(f.validated(ctx, i))(b) }))
		like = f.agentOf(b, s)
		must.Succeed(b, f.Edit(ctx, like.DeepCopy(), "metadata: {annotations: {rackwake.dev/install-profile: os}}"))
		must.Succeed(b, s.await(ctx, func(d wire.Desired) bool { return d.State == string(v1beta1.StateKnown) }))
		time.Sleep(100 * time.Millisecond)
		approving = append(approving, timed(func() {
			must.Succeed(b, f.Edit(ctx, like.DeepCopy(), "spec: {approved: true}"))
			must.Succeed(b, s.await(ctx, func(d wire.Desired) bool { return d.Install != nil }))
		}))
		s.Close()
		time.Sleep(100 * time.Millisecond)
	}
	must.Succeed(b, f.Stop())
	for range samples {
		var agent *v1beta1.Agent
		plainRegistering = append(plainRegistering, timed(func() { agent = must.Get(sameWrites(ctx, f, like))(b) }))
		plainApproving = append(plainApproving, timed(func() {
			must.Succeed(b, f.Edit(ctx, agent, "spec: {approved: true}"))
			must.Succeed(b, f.Edit(ctx, agent, "metadata: {annotations: {offer: made}}"))
		}))
	}
	row("Registration to validated, median", milliseconds(median(registering)), milliseconds(median(plainRegistering)), "ms", 0, 100)
	row("Approval to the host holding its offer, median", milliseconds(median(approving)), milliseconds(median(plainApproving)), "ms", 0, 100)
}
