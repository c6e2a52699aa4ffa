package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/usertext"
)

func whyCommand() *cobra.Command {
	var (
		s      scope
		format string
	)
	example := "  rackwake why node-1\n  rackwake why 3c:ec:ef:00:0a:01\n  rackwake why infraenv/rack-1\n  rackwake why hco/kubevirt-hyperconverged -n kubevirt-hyperconverged"
	command := s.onHosts("why HOST|KIND/NAME", "Say what blocks something, the evidence, and the command that fixes it", example, cobra.ExactArgs(1), func(command *cobra.Command, args []string) error {
		if err := checkFormat(format); err != nil {
			return err
		}
		title, why, err := s.explain(command.Context(), args[0])
		if err != nil {
			return err
		}
		if printed, err := printData(command, format, why); printed {
			return err
		}
		say(command, "%s: %s", title, why.Summary)
		for i, lines := range [][]string{why.Evidence, why.Fixes} {
			if len(lines) > 0 {
				say(command, "\n%s", []string{"Evidence:", "To fix it:"}[i])
			}
			for _, line := range lines {
				say(command, "  %s", usertext.Printable(line, 4000))
			}
		}
		return nil
	})
	command.Flags().StringVarP(&format, "output", "o", "", "`format`: json or yaml")
	return command
}

// explain takes a bare name for a host's, and failing that, for any other kind's.
func (s *scope) explain(ctx context.Context, text string) (string, fleet.Explanation, error) {
	kind, name, named := strings.Cut(text, "/")
	hosts, err := s.list(ctx)
	if err != nil {
		return "", fleet.Explanation{}, err
	}
	if !named {
		h, err := fleet.Find(hosts, text)
		if err == nil {
			return h.Title(), h.Why(), nil
		} else if _, absent := errors.AsType[fleet.NotFound](err); !absent {
			return "", fleet.Explanation{}, err
		}
		name = text
	}
	var kinds []string
	for _, candidate := range fleet.Explainers {
		if kinds = append(kinds, candidate.Names[0]); named && !slices.Contains(candidate.Names, strings.ToLower(kind)) {
			continue
		}
		why, err := candidate.Explain(ctx, s.api, client.ObjectKey{Namespace: cmp.Or(s.namespace, "default"), Name: name}, hosts)
		if named || !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) {
			return candidate.Names[0] + "/" + name, why, err
		}
	}
	if named {
		return "", fleet.Explanation{}, usageError{fmt.Errorf("the kind %q is not one of %s", kind, strings.Join(kinds, ", "))}
	}
	return "", fleet.Explanation{}, fmt.Errorf("%w.\nIf it has booted, its console shows its addresses and its last error, and \"rackwake doctor\" checks the hub's side", fleet.NotFound(text))
}
