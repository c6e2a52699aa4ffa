package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/controller/configgenerator"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// addPipelineFlags adds what a hub and a run by itself both need.
func addPipelineFlags(flags *pflag.FlagSet, settings *configgenerator.Settings) {
	flags.StringVar(&settings.Templates, "openstack-templates", "", "`directory` of TripleO's Heat templates")
	flags.StringVar(&settings.Python, "openstack-python", "", "Python `program` that has Heat (default: python3, or /usr/bin/python3)")
	flags.BoolVar(&settings.AllowLocalGit, "allow-local-git", false, "let git_url be a path on this machine")
}

type generation struct {
	configgenerator.Settings
	manifests         overcloudFiles
	passwords, output string
	// inputs and report are how a hub runs the command.
	inputs, report string
}

func generateCommand() *cobra.Command {
	var g generation
	command := &cobra.Command{
		Use: "generate -f FILE...", Short: "Make a version of an overcloud's playbooks from manifests, with no cluster", RunE: g.run,
		Example: "  rackwake openstack generate -f site/ --openstack-templates tht --passwords passwords.yaml --output-dir out",
	}
	flags := command.Flags()
	g.manifests.addFlags(command)
	addPipelineFlags(flags, &g.Settings)
	flags.StringVar(&g.passwords, "passwords", "", "`file` of passwords, which is made or completed (default: the Secret "+ospv1.PasswordsSecret+" of the manifests)")
	flags.StringVar(&g.output, "output-dir", "", "new or empty `directory` to write to (default: push to the generator's repository)")
	flags.StringVar(&g.report, "report", "", "`file` for the run's result, times and memory, as JSON")
	flags.StringVar(&g.inputs, "inputs", "", "the hub's request")
	flags.Lookup("inputs").Hidden = true
	return command
}

func (g *generation) run(command *cobra.Command, _ []string) error {
	if (g.inputs == "") == (len(g.manifests.paths) == 0) {
		return usageError{errors.New("name the manifests with -f")}
	}
	report, err := g.generate(command)
	if err != nil {
		report.Failure = err.Error()
	}
	if g.report != "" {
		text, _ := json.Marshal(report) // It has only strings and numbers.
		if err := os.WriteFile(g.report, text, 0o600); err != nil {
			return err
		}
	}
	switch {
	case report.Failure != "":
		return errors.New(report.Failure)
	case report.Existed:
		say(command, "The version %s is in git already.", report.Hash)
	default:
		say(command, "Made the version %s in %s.", report.Hash, time.Duration(report.Seconds*float64(time.Second)).Round(time.Second))
	}
	return nil
}

func (g *generation) generate(command *cobra.Command) (report generate.Report, err error) {
	tell := func(text string) { _, _ = fmt.Fprintln(command.ErrOrStderr(), text) }
	pipeline := &generate.Pipeline{Python: g.Python, Output: g.output, Progress: tell}
	if entries, err := os.ReadDir(g.output); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return report, fmt.Errorf("--output-dir cannot be used: %w", err)
	} else if len(entries) > 0 {
		return report, fmt.Errorf("--output-dir %s is not an empty directory; a version is never mixed with other files", g.output)
	}
	if pipeline.Base, err = generate.ReadTemplates(g.Templates); err != nil {
		return report, err
	}
	var request *generate.Request
	if g.inputs != "" {
		request, err = g.fromHub(command)
	} else {
		request, err = g.fromManifests(command, pipeline.Base.Identity)
	}
	if err == nil && g.output == "" {
		pipeline.Repository, err = gitrepo.Open(request.Remote, g.AllowLocalGit)
	}
	if err != nil {
		return report, err
	}
	report = pipeline.Run(command.Context(), request)
	if pipeline.Repository != nil && pipeline.Repository.FirstHostKey() != "" {
		tell("The git server's key was not checked. Add this to the Secret as " + gitrepo.KnownHostsKey + ":\n" + pipeline.Repository.FirstHostKey())
	}
	return report, nil
}

func (g *generation) fromHub(command *cobra.Command) (*generate.Request, error) {
	if g.inputs == "-" {
		data, err := io.ReadAll(command.InOrStdin())
		if err != nil {
			return nil, err
		}
		return generate.Decode(data, "")
	}
	data, err := os.ReadFile(filepath.Join(g.inputs, generate.RequestMount, generate.RequestKey))
	if err != nil {
		return nil, err
	}
	return generate.Decode(data, g.inputs)
}

func (g *generation) fromManifests(command *cobra.Command, templates string) (*generate.Request, error) {
	manifests, generator, err := g.manifests.read(command)
	if err != nil {
		return nil, err
	}
	if generator == nil {
		return nil, errors.New("the files have no OpenStackConfigGenerator; add one")
	}
	sources, err := g.manifests.sources(manifests, generator, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	sources.Templates = templates
	if secret := overcloud.Named(manifests.Secrets, generator.Spec.GitSecret); secret != nil {
		sources.Git = secret.Data
	} else if g.output == "" {
		return nil, fmt.Errorf("the files lack the Secret %s, which gitSecret names; add it, or give --output-dir", generator.Spec.GitSecret)
	}
	if sources.Passwords, err = g.readPasswords(manifests); err != nil {
		return nil, err
	}
	if missing := overcloud.MissingPasswords(sources.Passwords); len(missing) > 0 {
		command.PrintErrf("Warning: the Secret %s lacks %s, so the templates' defaults are used where there are any. Take the Secret from the hub, which completes it, or give --passwords.\n", ospv1.PasswordsSecret, overcloud.Few(missing))
	}
	return requestOf(command, sources)
}

// readPasswords never makes passwords that it does not keep, since the next version must have the same.
func (g *generation) readPasswords(manifests *overcloud.Manifests) ([]byte, error) {
	if g.passwords == "" {
		if secret := overcloud.Named(manifests.Secrets, ospv1.PasswordsSecret); secret != nil && len(secret.Data[ospv1.PasswordsKey]) > 0 {
			return secret.Data[ospv1.PasswordsKey], nil
		}
		return nil, fmt.Errorf("the files lack the Secret %s with the key %s; add it, or name a file to keep new passwords in with --passwords", ospv1.PasswordsSecret, ospv1.PasswordsKey)
	}
	kept, err := os.ReadFile(g.passwords)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	complete, err := overcloud.Passwords(kept)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", g.passwords, err)
	}
	if string(complete) == string(kept) {
		return kept, nil
	}
	if err := replaceFile(g.passwords, func(w io.Writer) error { _, err := w.Write(complete); return err }); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", g.passwords, err)
	}
	return complete, nil
}
