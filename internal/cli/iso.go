package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/usertext"
)

func isoCommand() *cobra.Command {
	var (
		s       scope
		path    string
		onlyURL bool
	)
	command := s.command("iso [INFRAENV]", "Download an InfraEnv's discovery image", "  rackwake iso\n  rackwake iso rack-1 -o rack-1.iso\n  rackwake iso rack-1 --url", cobra.MaximumNArgs(1), func(command *cobra.Command, args []string) error {
		env, err := s.infraEnv(command.Context(), args)
		switch {
		case err != nil:
			return err
		case env.Status.ISODownloadURL == "":
			return fmt.Errorf("the InfraEnv %s has no image; see \"rackwake why infraenv/%[1]s\"", env.Name)
		case onlyURL:
			say(command, "%s", usertext.Printable(env.Status.ISODownloadURL, 500))
			return nil
		case path == "-" && isTerminal(command.OutOrStdout()):
			return usageError{errors.New("an image is not text; name a file, or send it into a pipe")}
		}
		response, err := s.fetch(command.Context(), env.Status.ISODownloadURL)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		progress := &progressBar{to: io.Discard, total: response.ContentLength}
		if path = cmp.Or(path, env.Name+".iso"); isTerminal(command.ErrOrStderr()) {
			progress.to = command.ErrOrStderr()
		}
		download := func(w io.Writer) error { _, err := io.Copy(w, io.TeeReader(response.Body, progress)); return err }
		if path == "-" {
			return download(command.OutOrStdout())
		}
		if err = replaceFile(path, download); errors.Is(err, errNotPlainFile) {
			return fmt.Errorf("%s is not a plain file; write one, and copy that to a device with dd", path)
		} else if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		say(command, "Wrote %s. Whoever has it can register a machine.", path)
		return nil
	})
	command.Flags().StringVarP(&path, "output", "o", "", "`file` to write, or - for the standard output (default: INFRAENV.iso)")
	command.Flags().BoolVar(&onlyURL, "url", false, "print the URL, and download nothing")
	return command
}

// infraEnv returns the named InfraEnv, or the namespace's only one.
func (s *scope) infraEnv(ctx context.Context, args []string) (*v1beta1.InfraEnv, error) {
	var list v1beta1.InfraEnvList
	if err := s.api.List(ctx, &list, client.InNamespace(s.namespace)); err != nil {
		return nil, err
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("the namespace %s has no InfraEnv; apply one, or start the hub with --default-infraenv", s.namespace)
	}
	names := []string{}
	for i, env := range list.Items {
		if names = append(names, env.Name); len(args) == 0 && len(list.Items) == 1 || len(args) > 0 && args[0] == env.Name {
			return &list.Items[i], nil
		}
	}
	return nil, fmt.Errorf("name one of the InfraEnvs of the namespace %s, which are %q", s.namespace, names)
}
