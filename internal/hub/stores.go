package hub

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/bases"
	"github.com/rackwake/rackwake/internal/blob"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/serve/netboot"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/target"
	"github.com/rackwake/rackwake/internal/timeline"
)

func (h *hub) addStores(ctx context.Context) (err error) {
	informers, inputs := h.mgr.GetCache(), kube.NewInputs(h.mgr.GetClient(), h.live)
	if h.keys, err = keyring.Load(ctx, h.live, h.Namespace, []string{h.listeners.host}, h.Log); err != nil {
		return err
	}
	h.pause, h.removals = &brakes.Pause{Live: h.live, Namespace: h.Namespace}, &brakes.Removals{PerMinute: h.MaxRemovals}
	if err := errors.Join(h.secure(), h.pause.Poll(ctx), h.mgr.Add(kube.EveryReplica(h.pause.Run))); err != nil {
		return err
	}
	if h.hosts, err = hoststore.New(ctx, informers, h.live, h.agents); err != nil {
		return err
	}
	// A host's own check of the CA ends no open connection, and an impostor makes none.
	if h.TLSCert == "" {
		h.hosts.KeyStands = h.keys.Has
	}
	if h.owners, err = overlay.NewOwners(ctx, informers); err != nil {
		return err
	}
	if h.machines, err = netboot.NewMachines(ctx, informers); err != nil {
		return err
	}
	images := &envimage.Composer{Address: h.listeners.Address, Keys: h.keys, Owners: h.owners, Inputs: inputs, HubCA: h.ca, DefaultType: h.DefaultImageType}
	if images.Overlays, err = overlay.NewStore(ctx, informers, h.live); err != nil {
		return err
	}
	if images.Clusters, err = target.NewClusters(ctx, informers); err != nil {
		return err
	}
	if images.Networks, err = envimage.NewNetworks(ctx, informers); err != nil {
		return err
	}
	if images.Bases, err = h.openBases(ctx); err != nil {
		return err
	}
	h.images, h.targets = images, &target.Resolver{
		Clusters: images.Clusters, InfraEnvs: h.owners.InfraEnvs, Inputs: inputs, Spokes: spoke.NewPool(ctx, inputs),
		Networks: images.InstalledNetwork, HubURL: h.listeners.Address.Secure, HubCA: h.ca, CrossNamespace: h.CrossNamespace,
	}
	h.targets.Profiles, err = target.NewProfiles(ctx, informers)
	return errors.Join(err, h.keys.Follow(images.Overlays.Secrets), h.mgr.Add(kube.EveryReplica(h.pruneBlobs)))
}

func (h *hub) addTimelines(context.Context) (err error) {
	h.links = &timeline.Links{Keys: h.keys, HubURL: h.listeners.Address.Secure}
	if h.timelines, err = h.bucket(); h.timelines == nil && err == nil {
		share := int64(timeline.MaxBytes)
		if limit := h.DataSizeLimit.Value(); limit > 0 && h.RecordStore == "" {
			share = limit - imagesShare(limit)
		}
		h.timelines, err = timeline.Open(cmp.Or(h.RecordStore, filepath.Join(h.DataDir, "records")), share)
	}
	if err != nil {
		return err
	}
	h.timelines.Scattered = h.RecordStore == "" && h.LeaderElection
	// Hosts are served regardless, since nothing depends on records.
	go func() {
		if err := h.timelines.Check(); err != nil {
			h.Log.Error("timelines and logs cannot be kept; check --record-store and its credentials", "error", err)
		}
	}()
	recorder := &timeline.Recorder{Store: h.timelines, Live: h.live, Events: h.mgr.GetEventRecorder("rackwake"), Elected: h.mgr.Elected(), Shared: h.RecordStore != "", Log: h.Log}
	return errors.Join(recorder.Follow(h.hosts.Agents, h.owners.InfraEnvs), h.mgr.Add(kube.EveryReplica(recorder.Run)))
}

// bucket returns nil if records go to a directory. It does not connect.
func (o *Options) bucket() (*timeline.Store, error) {
	switch {
	case strings.HasPrefix(o.RecordStore, timeline.BucketScheme):
		return timeline.OpenBucket(o.RecordStore, o.S3Endpoint)
	case strings.Contains(o.RecordStore, "://"):
		return nil, errors.New("--record-store takes a directory or s3://BUCKET/PREFIX")
	}
	return nil, nil
}

// imagesShare leaves the rest of the data directory to timelines and logs.
func imagesShare(limit int64) int64 { return limit / 100 * 95 }

func (h *hub) openBases(ctx context.Context) (*bases.Catalog, error) {
	blobs, err := blob.Open(filepath.Join(h.DataDir, "images"))
	if err != nil {
		return nil, err
	}
	blobs.Limit = imagesShare(h.DataSizeLimit.Value())
	catalog, err := bases.NewCatalog(ctx, h.mgr.GetCache(), blobs, h.Log)
	if err != nil {
		return nil, err
	}
	for _, path := range h.DiscoveryImages {
		err = errors.Join(err, catalog.AddBuiltIn(path))
	}
	for _, path := range h.Agents {
		err = errors.Join(err, catalog.AddAgent(path))
	}
	return catalog, err
}

// pruneBlobs removes the base images that no URL and no BaseImage needs.
func (h *hub) pruneBlobs(ctx context.Context) error {
	for {
		grace := overlay.KeepFor
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Hour):
		case <-h.images.Bases.Blobs.Crowded():
			grace = 0
		}
		// It comes first, so that a download that begins meanwhile is spared.
		cutoff := time.Now().Add(-grace)
		current, served := h.images.Bases.Digests(), h.images.Overlays.Digests()
		// A copy of a CoreOS image fetches the agent that it was made with, however old it is.
		wanted := func(digest string) bool { return current[digest] || served[digest] || h.images.Bases.IsAgent(digest) }
		if err := h.images.Bases.Blobs.Prune(wanted, cutoff); err != nil {
			h.Log.Warn("cannot remove unused images", "error", err)
		}
	}
}
