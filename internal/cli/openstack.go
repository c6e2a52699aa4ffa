package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/runinputs"
	"github.com/rackwake/rackwake/internal/usertext"
)

func openstackCommand() *cobra.Command {
	return group("openstack", "Generate and compare the configuration of an OpenStack overcloud", renderCommand(), generateCommand(), versionsCommand(), versionDiffCommand())
}

// overcloudFiles holds the flags of a command that reads an overcloud's manifests.
type overcloudFiles struct {
	paths                              []string
	namespace, generator, apiServiceIP string
}

func (f *overcloudFiles) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "manifest `file`, a directory of them, or - for standard input; more may follow")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "`namespace` of the overcloud, if the files name several")
	flags.StringVar(&f.generator, "generator", "", "`name` of the OpenStackConfigGenerator, if the files have several")
	flags.StringVar(&f.apiServiceIP, "openstack-api-service-ip", "", "cluster `address` of Kubernetes' API, to which virtual machines get a route")
}

// read returns the objects with their names and addresses reserved, and the generator if there is one.
// It takes arguments as more files, since that is what a shell makes of "-f *.yaml".
func (f *overcloudFiles) read(command *cobra.Command) (*overcloud.Manifests, *ospv1.OpenStackConfigGenerator, error) {
	if err := runinputs.CheckAPIServiceIP(f.apiServiceIP); err != nil {
		return nil, nil, usageError{err}
	}
	manifests, err := readOvercloudManifests(command, append(f.paths, command.Flags().Args()...), f.namespace)
	if err != nil {
		return nil, nil, err
	}
	generator, err := manifests.Generator(f.generator)
	if err != nil {
		return nil, nil, err
	}
	if generator != nil {
		generator.Spec.Debug.SkipWaiting = true // Files describe no running machine.
	}
	switch {
	case len(manifests.NetConfigs) > 0:
		if len(manifests.ControlPlanes) == 0 {
			command.PrintErrln("Warning: the files have no OpenStackControlPlane, which gives the release and the virtual addresses. A hub would make no version of them.")
		}
		manifests.Objects, err = overcloud.Settle(manifests.Objects)
	case generator == nil || generator.Spec.Debug.TripleoDeployConfigOverride == "":
		err = errors.New("the files have no OpenStackNetConfig; add one, or correct --namespace")
	}
	return manifests, generator, err
}

// sources fills in the ConfigMaps that a generator names. Needed says which of them the files may not lack.
func (f *overcloudFiles) sources(manifests *overcloud.Manifests, generator *ospv1.OpenStackConfigGenerator, needed func(name string) bool) (*runinputs.Sources, error) {
	sources := &runinputs.Sources{Generator: generator, Objects: manifests.Objects, APIServiceIP: f.apiServiceIP}
	for _, reference := range sources.References() {
		if *reference.Into = overcloud.Named(manifests.ConfigMaps, reference.Name); *reference.Into == nil && needed(reference.Name) {
			return nil, fmt.Errorf("the files lack the ConfigMap %s, which %s names", reference.Name, reference.Field)
		}
	}
	return sources, nil
}

func requestOf(command *cobra.Command, sources *runinputs.Sources) (*generate.Request, error) {
	request, warnings, err := sources.Request()
	for _, warning := range warnings {
		command.PrintErrln("Warning:", usertext.Printable(warning, 1000))
	}
	return request, err
}

// readOvercloudManifests takes what "kubectl apply -f" does: files, the manifests at the top of directories, and "-".
func readOvercloudManifests(command *cobra.Command, paths []string, namespace string) (*overcloud.Manifests, error) {
	var files []overcloud.File
	for _, path := range paths {
		names, err := manifestsAt(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := readInput(command, name, overcloud.MaxManifestBytes)
			if err != nil {
				return nil, err
			}
			if name == "-" {
				name = "standard input"
			}
			files = append(files, overcloud.File{Name: name, Data: data})
		}
	}
	return overcloud.ReadManifests(files, namespace)
}

func manifestsAt(path string) (names []string, err error) {
	if info, _ := os.Stat(path); path == "-" || info == nil || !info.IsDir() { // Opening it gives the error.
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		// Editors and macOS leave hidden companions beside a file.
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
			names = append(names, filepath.Join(path, name))
		}
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the directory %s has no .yaml, .yml or .json file", path)
	}
	return names, err
}
