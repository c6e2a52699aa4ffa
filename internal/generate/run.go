package generate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/heat"
	"github.com/rackwake/rackwake/internal/playbook"
	"github.com/rackwake/rackwake/internal/templatetree"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	stackName = "overcloud"
	// Timeout bounds a run. A large overcloud takes minutes.
	Timeout = time.Hour
	// maxMessageBytes lets a report fit in a container's termination message.
	maxMessageBytes = 1500
)

// Stage says which part of a run failed.
type Stage string

// The stages that callers tell apart. Any other failure has none.
const (
	StageExports Stage = "exports"
	StageGit     Stage = "git"
)

// Report is how a run went.
type Report struct {
	Hash string `json:"hash,omitempty"`
	// Existed is set if the branch was there, so that nothing ran.
	Existed bool `json:"existed,omitempty"`
	// Failure is empty after success. It holds no password.
	Failure string `json:"failure,omitempty"`
	Stage   Stage  `json:"stage,omitempty"`

	Seconds         float64 `json:"seconds"`
	HeatSeconds     float64 `json:"heatSeconds"`
	ExpanderSeconds float64 `json:"expanderSeconds"`
	HeatPeakBytes   int64   `json:"heatPeakBytes"`
}

// Pipeline holds what the operator supplies to every run.
type Pipeline struct {
	Base Templates
	// Python is the interpreter that has Heat. Empty means to look for it.
	Python string
	// Repository takes the version, or else the folder Output does.
	Repository *gitrepo.Repository
	Output     string
	// Progress is told of each step.
	Progress func(string)
}

// Run makes one version. It leaves no process and no file behind, other than the version.
func (p *Pipeline) Run(ctx context.Context, request *Request) Report {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, fmt.Errorf("the run was stopped after %s", Timeout))
	defer cancel()
	start, r := time.Now(), &run{Pipeline: p, request: request, report: Report{Hash: request.Hash()}, secrets: request.Secrets()}
	if err := r.all(ctx); err != nil {
		// Masking comes first, since a password that is cut in two would not be found.
		r.report.Failure = usertext.Printable(r.secrets.Mask()(cmp.Or(context.Cause(ctx), err).Error()), maxMessageBytes)
	} else {
		r.report.Stage = ""
	}
	r.report.Seconds = time.Since(start).Seconds()
	return r.report
}

type run struct {
	*Pipeline
	request *Request
	report  Report
	secrets *Secrets
}

func (r *run) all(ctx context.Context) error {
	if named := r.request.Templates; strings.HasPrefix(named, digestPrefix) && named != r.Base.Identity {
		return ErrInputsChanged
	}
	if r.Repository != nil {
		// This also finds a wrong URL or key before minutes are spent.
		refs, err := r.Repository.List(ctx)
		if r.report.Existed = refs.Branches[r.report.Hash] != ""; err != nil || r.report.Existed {
			r.report.Stage = StageGit
			return err
		}
	}
	files, err := r.build(ctx)
	if err != nil {
		return err
	}
	if r.Repository == nil {
		return files.Write(r.Output)
	}
	r.Progress("Pushing the branch")
	r.report.Stage = StageGit
	return publish(ctx, r.Repository, r.report.Hash, files)
}

func (r *run) build(ctx context.Context) (templatetree.Tree, error) {
	in := &r.request.Inputs
	sources, err := assemble(r.Base.Tree, in)
	if err != nil {
		return nil, err
	}
	for name, file := range sources.unpacked {
		if templatetree.IsYAML(name) {
			r.secrets.AddEnvironment(file)
		}
	}
	python, err := heat.FindPython(ctx, r.Python)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "rackwake-generate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.Abs(scratch); err != nil {
		return nil, err
	}
	r.Progress("Expanding the templates")
	took, err := sources.expand(ctx, python, filepath.Join(scratch, "templates"))
	if r.report.ExpanderSeconds = took.Seconds(); err != nil {
		return nil, err
	}
	bundle, err := sources.bundle(in)
	if err != nil {
		return nil, err
	}
	raw, networkConfigs, err := r.stack(ctx, python, filepath.Join(scratch, "heat"), bundle)
	if err != nil {
		return nil, err
	}
	outputs, err := playbook.Read(raw)
	if err != nil {
		return nil, err
	}
	playbooks, err := outputs.Files(stackName, networkConfigs)
	if err != nil {
		return nil, err
	}
	library, err := libraryFiles(ctx, python)
	if err != nil {
		return nil, err
	}
	files := sources.files(in)
	files.Put(playbooksFolder, library)
	files.Put(playbooksFolder, playbooks)
	if files[exportsFile], err = outputs.Exports(); err != nil {
		r.report.Stage = StageExports
		return nil, err
	}
	files[originFile] = origin{Hash: r.report.Hash, Generator: r.request.Generator}.encode()
	return files, files.Check()
}

// stack runs Heat, and returns the stack's outputs and each host's network configuration.
func (r *run) stack(ctx context.Context, python heat.Python, dir string, bundle heat.Bundle) (outputs, networkConfigs map[string]json.RawMessage, err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, nil, err
	}
	r.Progress("Starting Heat")
	defer func(start time.Time) { r.report.HeatSeconds = time.Since(start).Seconds() }(time.Now())
	server, err := heat.Start(ctx, python, dir, r.request.HeatConfig)
	if err != nil {
		return nil, nil, err
	}
	defer func() { r.report.HeatPeakBytes = server.Stop() }()
	r.Progress(fmt.Sprintf("Creating the stack from %d files", len(bundle.Files)))
	stack, err := server.Create(ctx, stackName, bundle)
	if err != nil {
		return nil, nil, err
	}
	r.Progress("The stack is CREATE_COMPLETE")
	// TripleO's registry turns each software deployment into a resource of this name.
	if count, err := stack.CountResources(ctx, "TripleODeployment"); err != nil {
		return nil, nil, fmt.Errorf("cannot list the stack's resources: %w", err)
	} else if count > 0 {
		return nil, nil, fmt.Errorf("the stack has %d software deployments, which the playbooks would lack; write them as Ansible tasks of a service", count)
	}
	var ids map[string]string
	_ = json.Unmarshal(stack.Outputs["HostnameNetworkConfigMap"], &ids) // Only 16.2 has it.
	networkConfigs = map[string]json.RawMessage{}
	for host, id := range ids {
		if id == "" {
			continue
		}
		if networkConfigs[host], err = stack.SoftwareConfig(ctx, id); err != nil {
			return nil, nil, fmt.Errorf("cannot read the network configuration of %s: %w", host, err)
		}
	}
	return stack.Outputs, networkConfigs, nil
}
