// Package tripleo renders the files that tell TripleO's templates about an overcloud's networks and hosts.
package tripleo

import (
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// Version is part of a run's hash. Raise it when equal inputs start to give other files.
const Version = "1"

// The files that every release has.
const (
	ConfigFile      = "rendered-tripleo-config.yaml"
	NetworkDataFile = "network_data.yaml"
	FencingFile     = "fencing.yaml"
)

// Inputs is everything that shapes the files.
type Inputs struct {
	Spec    ospv1.ConfigGeneratorSpec
	Objects overcloud.Objects
	// APIServiceIP is the cluster IP of Kubernetes' API, or empty.
	APIServiceIP string
	// Instances are the namespace's virtual machines. Only fencing reads them.
	Instances []Instance
	// RolesData holds the text of each tarball's top-level roles_data.yaml.
	RolesData []string
}

// Instance is a running virtual machine.
type Instance struct {
	Name, Namespace string
	// Set is the value of its label ospv1.OwnerNameLabel.
	Set string
	// MAC is that of its first interface, or empty if it has none yet.
	MAC string
}

// Error is the type of Render's errors.
type Error struct {
	// Reason is for the generator's condition.
	Reason string
	// Waiting means that the cause may pass with no edit.
	Waiting bool
	Err     error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func failed(reason, format string, args ...any) error {
	return &Error{Reason: reason, Err: fmt.Errorf(format, args...)}
}

func waiting(format string, args ...any) error {
	return &Error{Reason: ospv1.ReasonWaitingNodesProvisioned, Waiting: true, Err: fmt.Errorf(format, args...)}
}

// classify gives the general reason to an error that has none.
func classify(err error) error {
	if _, ok := errors.AsType[*Error](err); ok || err == nil {
		return err
	}
	problem, ok := errors.AsType[*overcloud.Problem](err)
	return &Error{Reason: ospv1.ReasonRenderEnvFilesError, Waiting: ok && problem.State == ospv1.StateWaiting, Err: err}
}

// releaseNamed returns "16.2", "17.0" or "17.1" for a release's number or name. None means 16.2.
func releaseNamed(name string) (string, error) {
	release, err := overcloud.Release(name)
	if err != nil {
		return "", &Error{Reason: ospv1.ReasonCtlPlaneNotSupportedVersion, Err: err}
	}
	return release, nil
}

// ReleaseOf returns the generator's debug release, else the control plane's, else 16.2.
func ReleaseOf(spec ospv1.ConfigGeneratorSpec, objects overcloud.Objects) (string, error) {
	plane, err := objects.ControlPlane()
	switch {
	case err != nil:
		return "", &Error{Reason: ospv1.ReasonCtlPlaneNotFound, Err: err}
	case spec.Debug.OpenStackRelease != "" || plane == nil:
		return releaseNamed(spec.Debug.OpenStackRelease)
	case plane.Status.OSPVersion != "":
		return releaseNamed(plane.Status.OSPVersion)
	}
	return releaseNamed(plane.Spec.OpenStackRelease)
}

// Render returns the files by name, and a sentence for each thing that was asked for and is not in them.
func Render(in Inputs) (files map[string]string, warnings []string, err error) {
	m, err := newModel(in)
	if err != nil {
		return nil, nil, classify(err)
	}
	fencing, err := m.fencing()
	if err != nil {
		return nil, nil, err
	}
	if files, err = m.nicTemplates(); err != nil {
		return nil, nil, classify(err)
	}
	for name, document := range map[string]any{ConfigFile: m.config(), NetworkDataFile: m.networkData(), FencingFile: fencing} {
		// This encoder quotes whatever YAML 1.1, which Heat reads, would take for a number or a boolean.
		text, err := yaml.Marshal(document)
		if err != nil {
			return nil, nil, classify(err)
		}
		files[name] = string(text)
	}
	return files, m.warnings, nil
}

// environment is a Heat environment file. Each parameter has a type of its own.
type environment struct {
	Registry   map[string]string `json:"resource_registry,omitempty"`
	Parameters map[string]any    `json:"parameter_defaults"`
	Strategies map[string]string `json:"parameter_merge_strategies,omitempty"`
}
