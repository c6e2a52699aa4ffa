// Package images serves discovery images and their network-boot files. A
// request makes no API call, and its URL is never logged.
package images

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/bases"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/iso"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/rack"
	"github.com/rackwake/rackwake/internal/token"
)

// Server holds what the handlers read.
type Server struct {
	Address  discovery.Address
	Keys     *keyring.Ring
	Owners   *overlay.Owners
	Overlays *overlay.Store
	Bases    *bases.Catalog
	Hosts    *hoststore.Store
	Machines *kube.Index[*metal3.BareMetalHost]
	// Served counts bytes.
	Served prometheus.Counter
	Log    *slog.Logger

	open downloads
}

// Mount adds the routes.
func (s *Server) Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET "+discovery.ImagesPath+"{token}/{file}", s.handle(s.serveSigned))
	mux.HandleFunc("GET "+discovery.BootPath+"{digest}/{file}", s.handle(s.servePublic))
}

var (
	errUnknown   = errors.New("there is no such file; take the URL from the status of an InfraEnv or a PreprovisioningImage")
	errInstalled = errors.New("this host is installed, and is to boot from its disk")
	errBadMAC    = errors.New("mac is not a MAC address")
)

func (s *Server) handle(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.open.admit(w, r) {
			w.Header().Set("Retry-After", "10")
			http.Error(w, "this replica of the hub has 4,096 downloads open, which is its limit", http.StatusTooManyRequests)
			return
		}
		defer s.open.leave(r)
		switch err := serve(w, r); {
		case err == nil:
		case errors.Is(err, errUnknown), errors.Is(err, errInstalled):
			http.Error(w, err.Error(), http.StatusNotFound)
		case errors.Is(err, errBadMAC):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case errors.Is(err, overlay.ErrGone):
			http.Error(w, "this image was replaced or revoked; take the current URL from its object's status", http.StatusGone)
		case errors.Is(err, fs.ErrNotExist):
			w.Header().Set("Retry-After", "10")
			http.Error(w, "this replica of the hub does not have the base image yet", http.StatusServiceUnavailable)
		default:
			s.Log.Error("cannot serve an image", "error", err)
			http.Error(w, "the image cannot be served; the hub's log says why", http.StatusInternalServerError)
		}
	}
}

func (s *Server) serveSigned(w http.ResponseWriter, r *http.Request) error {
	signed, file := r.PathValue("token"), r.PathValue("file")
	claims, err := s.Keys.Verify(token.Download, signed)
	if err != nil {
		return errUnknown
	}
	owner, alive := s.Owners.Find(claims.Owner)
	if !alive {
		return overlay.ErrGone
	}
	image, err := s.Overlays.Open(owner.Namespace(), claims)
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "private, no-transform")
	switch {
	case strings.HasSuffix(file, ".iso") && image.Source.ISO != "":
		return s.serveISO(w, r, image)
	case file == discovery.InitrdFile:
		return s.servePart(w, r, image.Source.ISO+image.Source.Initrd, image.Source.ISO != "", func(l *iso.Layout) iso.Extent { return l.Initrd }, image.Initrds()...)
	case file == discovery.IgnitionFile:
		config, err := ignition.Unarchive(image.Archive)
		return serveBytes(w, r, "application/vnd.coreos.ignition+json", config, err)
	case file == discovery.StaticNetworksFile && len(image.Networks) > 0:
		archive, err := discovery.NetworksTar(image.Networks)
		return serveBytes(w, r, "application/x-tar", archive, err)
	case owner.InfraEnv != nil && (file == discovery.ScriptFile || file == discovery.BootOrderFile):
		script := s.Address.Script(signed, image.Image, owner.InfraEnv.Spec.CPUArchitecture)
		if mac := r.URL.Query().Get("mac"); file == discovery.BootOrderFile && mac == "" {
			script = s.Address.AskAgain(signed)
		} else if file == discovery.BootOrderFile {
			err = s.checkBootOrder(owner, mac)
		}
		w.Header().Set("Cache-Control", "no-store")
		return serveBytes(w, r, "text/plain", []byte(script), err)
	}
	return errUnknown
}

// checkBootOrder fails for an installed host, so that its firmware moves on to the disk.
func (s *Server) checkBootOrder(owner overlay.Owner, text string) error {
	mac, err := net.ParseMAC(text)
	if err != nil {
		return errBadMAC
	}
	for _, agent := range s.Hosts.WithMAC(mac.String()) {
		machine := s.Machines.Get(client.ObjectKey{Namespace: agent.Namespace, Name: agent.Labels[v1beta1.BareMetalHostLabel]})
		if record, unreadable := hoststore.RecordOf(agent); agent.Namespace == owner.Namespace() && (unreadable != nil || rack.StaysOnDisk(record, machine)) {
			return errInstalled
		}
	}
	return nil
}

func serveBytes(w http.ResponseWriter, r *http.Request, contentType string, data []byte, err error) error {
	if err == nil {
		w.Header().Set("Content-Type", contentType)
		http.ServeContent(w, r, "", lastModified, bytes.NewReader(data))
	}
	return err
}

func (s *Server) serveISO(w http.ResponseWriter, r *http.Request, image *overlay.Stored) error {
	path, err := s.Bases.Blobs.Path(image.Source.ISO)
	if err != nil {
		return err
	}
	view := image.View.Load()
	if view == nil {
		layout, err := s.Bases.Layout(image.Source.ISO)
		if err != nil {
			return err
		}
		if view, err = image.ISO(layout); err != nil {
			return err
		}
		image.View.Store(view)
	}
	return s.serveView(w, r, view, path)
}

func (s *Server) servePublic(w http.ResponseWriter, r *http.Request) error {
	digest, file := r.PathValue("digest"), r.PathValue("file")
	if _, err := s.Bases.Blobs.Path(digest); err != nil && s.Bases.Digests()[digest] {
		return err
	} else if err != nil {
		return errUnknown
	}
	_, notISO := s.Bases.Layout(digest)
	switch {
	case file == discovery.KernelFile:
		return s.servePart(w, r, digest, notISO == nil, func(l *iso.Layout) iso.Extent { return l.Kernel })
	case file == discovery.RootfsFile && notISO == nil:
		return s.servePart(w, r, digest, true, func(l *iso.Layout) iso.Extent { return l.Rootfs })
	case file == discovery.AgentFile && notISO != nil:
		return s.servePart(w, r, digest, false, nil)
	}
	return errUnknown
}

// servePart sends a file inside a stored ISO, or a whole stored file, followed by archives.
func (s *Server) servePart(w http.ResponseWriter, r *http.Request, digest string, inISO bool, part func(*iso.Layout) iso.Extent, archives ...[]byte) error {
	path, err := s.Bases.Blobs.Path(digest)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	at := iso.Extent{Length: info.Size()}
	if inISO {
		layout, err := s.Bases.Layout(digest)
		if err != nil {
			return err
		}
		if at = part(layout); at.Length == 0 {
			return errUnknown
		}
	}
	return s.serveView(w, r, iso.Part(at, archives...), path)
}
