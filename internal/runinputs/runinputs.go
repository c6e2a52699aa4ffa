// Package runinputs turns a generator and the objects around it into a request for the pipeline.
// The controller and the command line share it, so that both give the same version.
package runinputs

import (
	"crypto/x509"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/overcloud"
	"github.com/rackwake/rackwake/internal/templatetree"
	"github.com/rackwake/rackwake/internal/tripleo"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Sources are the objects that a run is made from.
type Sources struct {
	Generator *ospv1.OpenStackConfigGenerator
	Objects   overcloud.Objects
	// A ConfigMap is nil if nothing names it.
	Environments, Tarballs, Override, CA *corev1.ConfigMap
	// Git is the data of the Secret that describes the repository.
	Git          map[string][]byte
	Passwords    []byte
	APIServiceIP string
	Instances    []tripleo.Instance
	// Templates identifies the base tree.
	Templates string
}

// CheckAPIServiceIP checks the flag from which Sources.APIServiceIP may come.
func CheckAPIServiceIP(text string) error {
	if _, err := netip.ParseAddr(text); err != nil && text != "" {
		return fmt.Errorf("--openstack-api-service-ip is %.80q, which is not an IP address", text)
	}
	return nil
}

// Reference is a ConfigMap that a field names.
type Reference struct {
	Name, Field string
	Into        **corev1.ConfigMap
}

// References lists the ConfigMaps for the caller to fill in, once Generator and Objects are set.
func (s *Sources) References() []Reference {
	spec, ca := s.Generator.Spec, ""
	if plane, _ := s.Objects.ControlPlane(); plane != nil { // Request reports several.
		ca = plane.Spec.CAConfigMap
	}
	return slices.DeleteFunc([]Reference{
		{ca, "caConfigMap", &s.CA},
		{spec.HeatEnvConfigMap, "heatEnvConfigMap", &s.Environments},
		{spec.TarballConfigMap, "tarballConfigMap", &s.Tarballs},
		{spec.Debug.TripleoDeployConfigOverride, "debug.tripleoDeployConfigOverride", &s.Override},
	}, func(r Reference) bool { return r.Name == "" })
}

// filesOf reads both fields, since kubectl chooses between them by a file's bytes.
func filesOf(configMap *corev1.ConfigMap) templatetree.Tree {
	files := templatetree.Tree{}
	if configMap != nil {
		maps.Copy(files, configMap.BinaryData)
		for key, text := range configMap.Data {
			files[key] = []byte(text)
		}
	}
	return files
}

// Request also returns warnings for the user. Its errors are of the type *tripleo.Error.
func (s *Sources) Request() (*generate.Request, []string, error) {
	spec := s.Generator.Spec
	release, err := tripleo.ReleaseOf(spec, s.Objects)
	if err != nil {
		return nil, nil, err
	}
	for _, reference := range s.References() {
		for _, key := range filesOf(*reference.Into).Names() {
			if len(validation.IsConfigMapKey(key)) > 0 || strings.EqualFold(key, ".git") {
				return nil, nil, failed(ospv1.ReasonRenderEnvFilesError, "the ConfigMap %s has the key %.80q, which cannot be a file's name", reference.Name, key)
			}
		}
	}
	request := &generate.Request{Generator: s.Generator.Name, Remote: s.Remote(), Inputs: generate.Inputs{
		Release: release, Renderer: tripleo.Version, Templates: s.Templates, Passwords: s.Passwords,
		Environments: filesOf(s.Environments), Tarballs: filesOf(s.Tarballs), StockEnvironments: spec.HeatEnvs,
		HeatConfig: usertext.CleanString(spec.EphemeralHeatSettings.HeatOverride.CustomServiceConfig),
	}}
	request.CA = request.Remote.CA
	var warnings []string
	request.Rendered, warnings, err = s.render(request.Tarballs)
	return request, warnings, err
}

// Remote needs only Git and CA.
func (s *Sources) Remote() gitrepo.Remote {
	remote, certificates := gitrepo.FromSecret(s.Git), filesOf(s.CA)
	for _, name := range certificates.Names() {
		// A request travels as JSON, which would change any byte that is not UTF-8, and so its hash.
		text := strings.ToValidUTF8(string(usertext.Clean(certificates[name])), "\uFFFD")
		if binary, err := x509.ParseCertificates(certificates[name]); err == nil {
			text = usertext.EncodeCertificates(binary...)
		}
		remote.CA += text + "\n"
	}
	return remote
}

func (s *Sources) render(tarballs templatetree.Tree) (templatetree.Tree, []string, error) {
	if s.Override != nil {
		files := filesOf(s.Override)
		if _, present := files[tripleo.ConfigFile]; !present {
			return nil, nil, failed(ospv1.ReasonRenderEnvFilesError, "the ConfigMap %s lacks the key %s", s.Override.Name, tripleo.ConfigFile)
		}
		for name, data := range files {
			files[name] = []byte(strings.ToValidUTF8(string(usertext.Clean(data)), "\uFFFD"))
		}
		return files, nil, nil
	}
	in := tripleo.Inputs{Spec: s.Generator.Spec, Objects: s.Objects, APIServiceIP: s.APIServiceIP, Instances: s.Instances}
	for _, name := range tarballs.Names() {
		if !in.Spec.EnableFencing {
			break
		}
		roles, err := templatetree.RolesIn(tarballs[name])
		if err != nil {
			return nil, nil, failed(ospv1.ReasonCustomRolesNotFound, "cannot use the tarball %s: %w", name, err)
		}
		in.RolesData = append(in.RolesData, string(roles))
	}
	rendered, warnings, err := tripleo.Render(in)
	return filesOf(&corev1.ConfigMap{Data: rendered}), warnings, err
}

func failed(reason, format string, args ...any) error {
	return &tripleo.Error{Reason: reason, Err: fmt.Errorf(format, args...)}
}
