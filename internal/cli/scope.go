package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/host"
)

// scope holds the flags that say where a command looks.
type scope struct {
	connection
	namespace, selector string
	everywhere          bool
	api                 client.WithWatch
	stderr              io.Writer
	// answered is set once the hosts have been listed, and cutOff while a wait cannot read them.
	answered, cutOff bool
}

// command returns a command that runs once the scope is open.
func (s *scope) command(use, summary, example string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: summary, Example: example, Args: args, RunE: func(command *cobra.Command, args []string) error {
		if err := s.open(); err != nil {
			return err
		}
		s.stderr = command.ErrOrStderr()
		return run(command, args)
	}}
	s.addFlags(command.Flags())
	command.Flags().StringVarP(&s.namespace, "namespace", "n", "", "`namespace` to work in (default: the kubeconfig's)")
	return command
}

// onHosts is command for one that takes hosts by name, serial number, MAC or ID.
func (s *scope) onHosts(use, summary, example string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
	command := s.command(use, summary, example, args, run)
	command.Flags().BoolVarP(&s.everywhere, "all-namespaces", "A", false, "look in every namespace")
	command.ValidArgsFunction = func(command *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if s.open() == nil {
			hosts, _ := s.list(command.Context()) // With no list there is nothing to offer.
			for _, h := range hosts {
				// A name that a host chose for itself must not reach a shell.
				if name := h.Name(); host.HostnameFlaw(name) == "" {
					names = append(names, name)
				} else {
					names = append(names, h.ID())
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return command
}

// onMany is onHosts with a selector.
func (s *scope) onMany(use, summary, example string, run func(*cobra.Command, []string) error) *cobra.Command {
	command := s.onHosts(use, summary, example, cobra.ArbitraryArgs, run)
	command.Flags().StringVarP(&s.selector, "selector", "l", "", "take the hosts whose labels match this `selector`")
	return command
}

func (s *scope) open() error {
	api, namespace, err := s.client()
	if s.api, s.namespace = api, cmp.Or(s.namespace, namespace); s.everywhere {
		s.namespace = ""
	}
	return err
}

func (s *scope) list(ctx context.Context) ([]*fleet.Host, error) {
	selector, err := labels.Parse(s.selector)
	if err != nil {
		return nil, usageError{fmt.Errorf("--selector: %w", err)}
	}
	hosts, err := fleet.List(ctx, s.api, s.namespace, selector)
	s.answered = s.answered || err == nil
	return hosts, err
}

// readFailed is for a wait, which outlasts a restart of the API server. It warns once for each run of failures.
func (s *scope) readFailed(ctx context.Context, err error) bool {
	if err != nil && !s.cutOff && ctx.Err() == nil {
		_, _ = fmt.Fprintf(s.stderr, "Warning: cannot read the hosts, and will keep trying: %v\n", err)
	}
	s.cutOff = err != nil
	return s.cutOff
}

// pick returns the named hosts, or with a selector and no name, all that match. It never returns none.
func (s *scope) pick(ctx context.Context, names []string) ([]*fleet.Host, error) {
	if len(names) == 0 && strings.TrimSpace(s.selector) == "" {
		return nil, usageError{errors.New("name a host, or give --selector")}
	}
	hosts, err := s.list(ctx)
	if err == nil && len(names) == 0 && len(hosts) == 0 {
		err = fmt.Errorf("no host matches %s", s.selector)
	}
	if err != nil {
		return nil, err
	}
	return findEach(hosts, names)
}

// findEach returns all the hosts if there is no name. Along with the first error, it returns those that it did find.
func findEach(hosts []*fleet.Host, names []string) (picked []*fleet.Host, failure error) {
	if len(names) == 0 {
		return hosts, nil
	}
	for _, name := range names {
		if h, err := fleet.Find(hosts, name); err != nil {
			failure = cmp.Or(failure, err)
		} else if !slices.Contains(picked, h) {
			picked = append(picked, h)
		}
	}
	return picked, failure
}
