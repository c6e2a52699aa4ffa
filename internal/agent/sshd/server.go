//go:build linux

// Package sshd lets the holders of the InfraEnv's keys into a shell on the built-in image.
package sshd

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/rackwake/rackwake/internal/agent/backoff"
)

// User is the only account.
const User = "core"

const (
	loginTime      = 30 * time.Second
	maxConnections = 32
)

// Server offers shells and commands, and no forwarding.
type Server struct {
	HostKey ssh.Signer
	// Keys are lines of an authorized_keys file.
	Keys []string
	// Shell is started in Dir with Env, as the server's own user.
	Shell, Dir string
	Env        []string
	Log        *slog.Logger
}

// Serve takes connections until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	config := s.config()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var connections sync.WaitGroup
	defer connections.Wait()
	slots := make(chan struct{}, maxConnections)
	for ctx.Err() == nil {
		connection, err := listener.Accept()
		if err != nil {
			_ = backoff.Sleep(ctx, time.Second) // The loop ends with ctx.
			continue
		}
		select {
		case slots <- struct{}{}:
			connections.Go(func() {
				s.serveConnection(ctx, connection, config)
				<-slots
			})
		default:
			_ = connection.Close()
		}
	}
}

func (s *Server) config() *ssh.ServerConfig {
	var allowed [][]byte
	for _, line := range s.Keys {
		key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil || len(options) > 0 {
			// To ignore from= or command= would grant more than was meant.
			s.Log.Warn("an SSH key is left out, since it is malformed or has options")
			continue
		}
		allowed = append(allowed, key.Marshal())
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(meta ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if meta.User() == User && slices.ContainsFunc(allowed, func(own []byte) bool { return bytes.Equal(own, key.Marshal()) }) {
			return &ssh.Permissions{}, nil
		}
		return nil, errors.New("unknown user or key")
	}}
	config.AddHostKey(s.HostKey)
	return config
}

func (s *Server) serveConnection(ctx context.Context, connection net.Conn, config *ssh.ServerConfig) {
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { _ = connection.Close() })()
	login := time.AfterFunc(loginTime, func() { _ = connection.Close() })
	_, channels, requests, err := ssh.NewServerConn(connection, config)
	login.Stop()
	if err != nil {
		return
	}
	s.Log.Info("SSH login", "from", connection.RemoteAddr())
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		if offered.ChannelType() != "session" {
			_ = offered.Reject(ssh.Prohibited, "the discovery image offers only shells and commands")
		} else if channel, requests, err := offered.Accept(); err == nil {
			go (&session{server: s, channel: channel}).serve(requests)
		}
	}
}
