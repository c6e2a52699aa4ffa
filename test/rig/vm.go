package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/rackwake/rackwake/internal/lab/netns"
)

// Built returns the options that run the program beside the discovery image, for guests in a netns.
func Built(dir string) (Options, error) {
	image := os.Getenv("RACKWAKE_DISCOVERY_IMAGE")
	if image == "" {
		return Options{}, errors.New(`RACKWAKE_DISCOVERY_IMAGE is not set; run this through make`)
	}
	return Options{Program: filepath.Join(filepath.Dir(image), "rackwake"), Dir: dir, Advertise: netns.HostAddress, Args: []string{"--discovery-image", image}}, nil
}

// Download saves what a URL serves.
func (h *Hub) Download(ctx context.Context, url, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := h.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the hub answered %s", response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, response.Body)
	return errors.Join(err, file.Close())
}

// ServeGuests serves on every address until the context ends, and returns the port.
func ServeGuests(ctx context.Context, handler http.Handler) (string, error) {
	listener, err := net.Listen("tcp", ":0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

// ServeFile serves one file to guests, and returns its URL.
func ServeFile(ctx context.Context, path string) (string, error) {
	port, err := ServeGuests(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) }))
	return "http://" + netns.HostAddress + ":" + port + "/" + filepath.Base(path), err
}
