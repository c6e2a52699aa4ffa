package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/runinputs"
	"github.com/rackwake/rackwake/internal/usertext"
)

func versionDiffCommand() *cobra.Command {
	var (
		s         scope
		generator string
	)
	example := "  rackwake openstack diff latest 7hk2 -n openstack"
	command := s.command("diff FROM TO", "Show what changes from one version to another, with passwords masked", example, cobra.ExactArgs(2), func(command *cobra.Command, args []string) error {
		repository, err := s.repositoryOf(command.Context(), generator)
		if err != nil {
			return err
		}
		text, err := diffVersions(command.Context(), repository, args[0], args[1])
		if err != nil {
			return err
		}
		for line := range strings.Lines(text) {
			if isTerminal(command.OutOrStdout()) {
				line = withoutControls(line)
			}
			if _, err := io.WriteString(command.OutOrStdout(), line); err != nil {
				return err
			}
		}
		return nil
	})
	command.Long = command.Short + ".\n\nA version is its name or the start of it, or a git tag such as latest. This reads git with the generator's Secret."
	command.Flags().StringVar(&generator, "generator", "", "`name` of the generator whose repository to read (default: the only one)")
	return command
}

// withoutControls keeps a file's text from acting on a terminal.
func withoutControls(line string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (r < ' ' || r >= 0x7f && r < 0xa0) {
			return '\uFFFD'
		}
		return r
	}, line)
}

func (s *scope) repositoryOf(ctx context.Context, name string) (*gitrepo.Repository, error) {
	var generators ospv1.OpenStackConfigGeneratorList
	var planes ospv1.OpenStackControlPlaneList
	for _, list := range []client.ObjectList{&generators, &planes} {
		if err := s.api.List(ctx, list, client.InNamespace(s.namespace)); err != nil {
			return nil, err
		}
	}
	if name == "" && len(generators.Items) == 1 {
		name = generators.Items[0].Name
	}
	generator := overcloud.Named(generators.Items, name)
	if generator == nil {
		return nil, fmt.Errorf("the namespace %s has %s; name one of them with --generator, or another namespace with -n", s.namespace, usertext.Count(len(generators.Items), "generator"))
	}
	var secret corev1.Secret
	if err := s.api.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: generator.Spec.GitSecret}, &secret); err != nil {
		return nil, err
	}
	sources := runinputs.Sources{Git: secret.Data}
	if len(planes.Items) == 1 && planes.Items[0].Spec.CAConfigMap != "" {
		sources.CA = &corev1.ConfigMap{}
		if err := s.api.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: planes.Items[0].Spec.CAConfigMap}, sources.CA); err != nil {
			return nil, err
		}
	}
	// It only reads, and with the rights of whoever runs it.
	return gitrepo.Open(sources.Remote(), true)
}

func diffVersions(ctx context.Context, repository *gitrepo.Repository, names ...string) (string, error) {
	refs, err := repository.List(ctx)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Sorted(maps.Keys(refs.Branches)), func(branch string) bool { return name == "" || !strings.HasPrefix(branch, name) })
		switch exact := cmp.Or(refs.Branches[name], refs.Tags[name]); {
		case exact != "":
			ids = append(ids, exact)
		case len(matches) == 1:
			ids = append(ids, refs.Branches[matches[0]])
		case len(matches) == 0:
			return "", fmt.Errorf("%s has no version or tag %q; \"rackwake openstack versions\" lists the versions", repository, name)
		default:
			return "", fmt.Errorf("%q begins %s; give more of the name", name, overcloud.Few(matches))
		}
	}
	dir, err := os.MkdirTemp("", "rackwake-diff-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	store, err := repository.Fetch(ctx, dir, ids)
	if err != nil {
		return "", err
	}
	from, err := store.Commit(ids[0])
	if err != nil {
		return "", err
	}
	to, err := store.Commit(ids[1])
	if err != nil {
		return "", err
	}
	return generate.Diff(ctx, from, to, &generate.Secrets{}, 0)
}
