package envimage

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/wire"
)

// Reclaim says what an installed host is to start: its own image if it has one, else its InfraEnv's.
func (c *Composer) Reclaim(env *v1beta1.InfraEnv, hostImage string) (wire.Reclaim, error) {
	if env == nil {
		return wire.Reclaim{}, errors.New("its InfraEnv does not exist")
	}
	url := env.Status.BootArtifacts.Initrd
	if own := c.Owners.HostImages.Get(client.ObjectKey{Namespace: env.Namespace, Name: hostImage}); own != nil && own.Status.ImageURL != "" {
		url = own.Status.ImageURL
	}
	signed := discovery.TokenIn(url)
	claims, err := c.Keys.Verify(token.Download, signed)
	if err != nil {
		return wire.Reclaim{}, fmt.Errorf("the InfraEnv %s has no kernel and initrd; see its conditions", env.Name)
	}
	image, err := c.Overlays.Open(env.Namespace, claims)
	if err != nil {
		return wire.Reclaim{}, err
	}
	settings, err := discovery.SettingsOf(&env.Spec)
	secure := discovery.Address{Boot: c.Address.Secure}
	return wire.Reclaim{
		Kernel: wire.OSImage{URL: secure.Kernel(image.Source)}, Initrd: wire.OSImage{URL: secure.File(signed, discovery.InitrdFile)},
		Arguments: image.CommandLine(env.Spec.CPUArchitecture), HubCA: c.HubCA(), Proxy: settings.Proxy,
	}, err
}
