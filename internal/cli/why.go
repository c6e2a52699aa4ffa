package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	// A serial number may have a slash too.
	if !named || !slices.ContainsFunc(fleet.Explainers, func(e fleet.Explainer) bool { return slices.Contains(e.Names, strings.ToLower(kind)) }) {
		h, err := fleet.Find(hosts, text)
		if err == nil {
			return h.Title(), h.Why(), nil
		} else if _, absent := errors.AsType[fleet.NotFound](err); !absent {
			return "", fleet.Explanation{}, err
		}
	}
	if !named {
		name = text
	}
	var kinds []string
	for _, candidate := range fleet.Explainers {
		if kinds = append(kinds, candidate.Names[0]); named && !slices.Contains(candidate.Names, strings.ToLower(kind)) {
			continue
		}
		why, err := candidate.Explain(ctx, anyNamespace{s.api}, client.ObjectKey{Namespace: s.namespace, Name: name}, hosts)
		if named || !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) {
			return candidate.Names[0] + "/" + name, why, err
		}
	}
	if named {
		return "", fleet.Explanation{}, usageError{fmt.Errorf("the kind %q is not one of %s", kind, strings.Join(kinds, ", "))}
	}
	return "", fleet.Explanation{}, fmt.Errorf("%w.\nIf it has booted, its console shows its addresses and its last error, and \"rackwake doctor\" checks the hub's side", fleet.NotFound(text))
}

// anyNamespace takes a key with no namespace for the one object of that name.
type anyNamespace struct{ client.Client }

func (c anyNamespace) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if key.Namespace != "" {
		return c.Client.Get(ctx, key, object, options...)
	}
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := c.List(ctx, list, client.MatchingFields{"metadata.name": key.Name}); err != nil {
		return err
	}
	var namespaces []string
	for _, item := range list.Items {
		namespaces = append(namespaces, item.Namespace)
	}
	switch len(namespaces) {
	case 0:
		return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
	case 1:
		return c.Client.Get(ctx, client.ObjectKey{Namespace: namespaces[0], Name: key.Name}, object, options...)
	}
	return fmt.Errorf("the %s %s is in the namespaces %s; choose one with -n", kind.Kind, key.Name, strings.Join(namespaces, ", "))
}
