package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/manifest"
	"github.com/rackwake/rackwake/internal/site"
)

// readEarlier returns what hosts already have. What is stored wins over --previous.
func (s *siteImport) readEarlier(ctx context.Context, c client.Client) (site.Addresses, site.Cards, error) {
	var networks v1beta1.NMStateConfigList
	var machines metal3.BareMetalHostList
	if c != nil {
		if err := c.List(ctx, &networks, client.InNamespace(s.site.Namespace)); err != nil {
			return nil, nil, fmt.Errorf("cannot read the addresses that are in use: %w", err)
		}
	}
	if c != nil && s.discover {
		// The networks tell most of it, so this needs no new right.
		if err := c.List(ctx, &machines, client.InNamespace(s.site.Namespace)); err != nil && !apierrors.IsForbidden(err) {
			return nil, nil, fmt.Errorf("cannot read the cards that are in use: %w", err)
		}
	}
	s.networks = networks.Items
	oldMachines, oldNetworks, err := readPrevious(s.previous)
	if err != nil {
		return nil, nil, fmt.Errorf("--previous: %w", err)
	}
	cards := site.CardsOf(oldMachines, oldNetworks)
	maps.Copy(cards, site.CardsOf(machines.Items, networks.Items))
	return site.AddressesOf(append(oldNetworks, networks.Items...)), cards, nil
}

func readPrevious(path string) (machines []metal3.BareMetalHost, networks []v1beta1.NMStateConfig, err error) {
	if path == "" {
		return nil, nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	err = manifest.Each(text, func(header metav1.TypeMeta, object []byte) error {
		switch header.Kind {
		case "BareMetalHost":
			machines = append(machines, metal3.BareMetalHost{})
			return yaml.Unmarshal(object, &machines[len(machines)-1])
		case "NMStateConfig":
			networks = append(networks, v1beta1.NMStateConfig{})
			return yaml.Unmarshal(object, &networks[len(networks)-1])
		}
		return nil
	})
	// The first of a name wins.
	slices.Reverse(networks)
	return machines, networks, err
}
