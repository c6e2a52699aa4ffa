package agentapi

import (
	"context"
	"net/http"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

var errRevoked = problem{http.StatusUnauthorized, "this image is no longer valid, or is another hub's; boot from the current URL of an InfraEnv"}

func (s *Server) register(ctx context.Context, c *call) error {
	claims, err := s.Keys.Verify(token.Register, c.bearer)
	if err != nil {
		return errRevoked
	}
	owner, alive := s.Owners.Find(claims.Owner)
	if !alive || owner.InfraEnv == nil {
		return errRevoked
	}
	if err := s.limits.allow(claims.Owner.String(), registrationRate); err != nil {
		return err
	}
	var (
		key          client.ObjectKey
		registration *wire.Registration
	)
	err = s.routinely(ctx, c, claims.Owner.String(), wire.MaxInventoryBytes, &s.strangersBytes, func(body []byte) (err error) {
		if registration, err = decode[wire.Registration](body); err != nil {
			return err
		}
		arrival, err := hoststore.NewArrival(owner.InfraEnv, registration)
		if err == nil && owner.HostImage != nil {
			err = s.pin(ctx, owner.HostImage, arrival)
		}
		if err == nil {
			arrival.Key = token.SignerOf(c.bearer)
			key, err = s.Hosts.Register(ctx, arrival)
		}
		return err
	})
	if err == nil {
		// The cache of a stopping hub hears of nothing more.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.Stopping, cancel)()
		s.Hosts.AwaitBoot(ctx, key, registration.BootID)
		c.reply(http.StatusOK, wire.Registered{Namespace: key.Namespace, Name: key.Name})
	}
	return err
}

// pin ties a host's own image to the first machine that may use it.
func (s *Server) pin(ctx context.Context, image *metal3.PreprovisioningImage, arrival *hoststore.Arrival) error {
	macs := arrival.MACs()
	mac, hostID := image.Annotations[v1alpha1.PinnedMACAnnotation], image.Annotations[v1alpha1.PinnedHostAnnotation]
	marks := usertext.List(image.Annotations[v1alpha1.PinnedMarksAnnotation])
	marked := len(marks) == 0 || slices.ContainsFunc(arrival.Marks(), func(mark string) bool { return slices.Contains(marks, mark) })
	if !marked || mac != "" && !slices.Contains(macs, mac) || hostID != "" && hostID != arrival.HostID {
		return host.Refusal("this image belongs to another machine; boot this host from its own PreprovisioningImage, or if the mainboard was changed, remove the image's annotations rackwake.dev/pinned-*")
	}
	if mac == "" {
		mac = macs[max(slices.IndexFunc(macs, func(own string) bool { return slices.Contains(marks, own) }), 0)]
	}
	arrival.HostImage, arrival.PinnedMAC = image.Name, mac
	if hostID != "" && image.Annotations[v1alpha1.PinnedMACAnnotation] != "" {
		return nil
	}
	pinned := image.DeepCopy()
	pinned.Annotations[v1alpha1.PinnedMACAnnotation], pinned.Annotations[v1alpha1.PinnedHostAnnotation] = mac, arrival.HostID
	return s.Live.Patch(ctx, pinned, kube.LockedPatch(image))
}
