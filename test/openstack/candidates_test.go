package openstack_test

import (
	"fmt"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/must"
)

func TestASetPassesOverAHostThatItsBareMetalHostMeansForACluster(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	h := s.simulate(s.bootableInfraEnv(), 0, "metadata: {labels: {overcloud: compute}}")
	s.add(fmt.Sprintf(`{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: a, labels: {%s: lab}, annotations: {%s: mistyped}}, spec: {online: true, bootMACAddress: %q}}`,
		v1beta1.InfraEnvLabel, metal3.ClusterAnnotation, must.Get(h.Inventory(t.Context()))(t).Interfaces[0].MACAddress))
	machine := await(s, "a", func(m *metal3.BareMetalHost) bool { return m.Status.ErrorMessage != "" })
	// The address that an earlier set left must not pass for an unbinding by hand.
	s.edit(h.agent(), "{metadata: {annotations: {"+v1alpha1.InstalledNetworkAnnotation+": '{}'}}, spec: {approved: true, installerArgs: 'not a list'}}")
	s.add(example(t, "netconfig.yaml"))
	s.addDeploymentKey()
	s.addHostSet("Compute", 1, "")
	s.hostSetSays("compute", ospv1.ReasonInsufficientHosts, "1 waiting for a BareMetalHost")
	s.edit(machine, "metadata: {annotations: {"+metal3.ClusterAnnotation+": null}}")
	s.hostSetSays("compute", ospv1.ReasonInstalling, "compute-0 (the Agent "+h.name, "installerArgs")
}
