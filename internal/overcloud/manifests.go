package overcloud

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	kubejson "sigs.k8s.io/json"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/manifest"
)

// MaxManifestBytes limits one file. It is some ten times the largest object that an API server takes.
const MaxManifestBytes = 16 << 20

// File is a manifest file, with the name by which errors call it.
type File struct {
	Name string
	Data []byte
}

// Manifests are the objects of one namespace, as read from files.
type Manifests struct {
	Objects
	Generators []ospv1.OpenStackConfigGenerator
	ConfigMaps []corev1.ConfigMap
	// Secrets have their stringData moved into data.
	Secrets []corev1.Secret
}

// ReadManifests skips kinds that it has no use for, and refuses unknown fields, as kubectl does.
// With no namespace given, the overcloud's objects may name only one. Objects that name none are in it.
func ReadManifests(files []File, namespace string) (*Manifests, error) {
	var objects []Object
	for _, file := range files {
		found, err := readFile(file.Data)
		if err != nil {
			return nil, fmt.Errorf("cannot use %s: %w", file.Name, err)
		}
		objects = append(objects, found...)
	}
	namespace, err := chooseNamespace(objects, namespace)
	if err != nil {
		return nil, err
	}
	m, seen := &Manifests{}, map[string]bool{}
	for _, object := range objects {
		if cmp.Or(object.GetNamespace(), namespace) != namespace {
			continue
		}
		if seen[ID(object)] {
			return nil, fmt.Errorf("%s is in the files twice; keep one", ID(object))
		}
		seen[ID(object)] = true
		object.SetNamespace(namespace)
		_ = m.Add(object) || added(&m.Generators, object) || added(&m.ConfigMaps, object) || added(&m.Secrets, object)
	}
	return m, nil
}

func chooseNamespace(objects []Object, given string) (string, error) {
	if given != "" {
		return given, nil
	}
	var ours, others []string
	for _, object := range objects {
		switch namespace := object.GetNamespace(); {
		case namespace == "":
		case object.GetObjectKind().GroupVersionKind().Group == ospv1.Group:
			ours = append(ours, namespace)
		default:
			others = append(others, namespace)
		}
	}
	if len(ours) == 0 {
		ours = others
	}
	slices.Sort(ours)
	if ours = slices.Compact(ours); len(ours) > 1 {
		return "", fmt.Errorf("the files have objects in the namespaces %s; choose one with --namespace", Few(ours))
	}
	return append(ours, "openstack")[0], nil
}

// Generator returns the one with a name, or the only one if the name is empty. With none at all it returns nil.
func (m *Manifests) Generator(name string) (*ospv1.OpenStackConfigGenerator, error) {
	switch found := Named(m.Generators, name); {
	case name != "" && found == nil:
		return nil, fmt.Errorf("the files have no OpenStackConfigGenerator named %.80q", name)
	case name != "" || len(m.Generators) == 0:
		return found, nil
	case len(m.Generators) > 1:
		return nil, fmt.Errorf("the files have %d generators; choose one with --generator", len(m.Generators))
	}
	return &m.Generators[0], nil
}

func readFile(data []byte) (objects []Object, err error) {
	if len(data) > MaxManifestBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxManifestBytes>>20)
	}
	err = manifest.Each(data, func(header metav1.TypeMeta, document []byte) error {
		if header.Kind == "" || header.APIVersion == "" {
			return manifest.ErrNoObject
		}
		object, err := decodeObject(header, document)
		if object != nil {
			objects = append(objects, object)
		}
		return err
	})
	return objects, err
}

// unusedKinds are of our group, and play no part in rendering.
var unusedKinds = strings.Fields(`OpenStackBackup OpenStackBackupRequest OpenStackClient OpenStackConfigVersion OpenStackDeploy
	OpenStackEphemeralHeat OpenStackNetAttachment OpenStackProvisionServer`)

// decodeObject returns nil for a kind that is of no use.
func decodeObject(header metav1.TypeMeta, document []byte) (Object, error) {
	object := map[string]Object{
		"ConfigMap": &corev1.ConfigMap{}, "Secret": &corev1.Secret{}, "OpenStackConfigGenerator": &ospv1.OpenStackConfigGenerator{},
		"OpenStackNetConfig": &ospv1.OpenStackNetConfig{}, "OpenStackNet": &ospv1.OpenStackNet{}, "OpenStackIPSet": &ospv1.OpenStackIPSet{},
		"OpenStackMACAddress": &ospv1.OpenStackMACAddress{}, "OpenStackControlPlane": &ospv1.OpenStackControlPlane{},
		"OpenStackVMSet": &ospv1.OpenStackVMSet{}, "OpenStackBaremetalSet": &ospv1.OpenStackBaremetalSet{},
	}[header.Kind]
	kind := header.GroupVersionKind()
	switch ours := kind.Group == ospv1.Group; {
	case object == nil && ours && !slices.Contains(unusedKinds, kind.Kind):
		return nil, fmt.Errorf("%s has no kind named %.80q; correct it", ospv1.Group, kind.Kind)
	case object == nil || !strings.HasPrefix(kind.Kind, "OpenStack") && header.APIVersion != "v1":
		return nil, nil
	case strings.HasPrefix(kind.Kind, "OpenStack") && (!ours || kind.Version != "v1beta1" && kind.Version != "v1beta2"):
		return nil, fmt.Errorf("apiVersion is %.80q; use %s", header.APIVersion, ospv1.GroupVersion)
	}
	unknown, err := kubejson.UnmarshalStrict(document, object, kubejson.DisallowUnknownFields)
	if err != nil {
		if strings.Contains(err.Error(), "of type string") {
			err = fmt.Errorf("%w; put the value in quotes", err)
		}
		return nil, fmt.Errorf("%s: %w", kind.Kind, err)
	}
	// A status, perhaps in another operator's form, is never applied.
	unknown = slices.DeleteFunc(unknown, func(err error) bool { return strings.Contains(err.Error(), `"status.`) })
	// Messages show names unquoted from here on.
	for _, name := range []string{object.GetName(), object.GetNamespace()} {
		if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("%s: %.80q cannot be a name or a namespace; use lower-case letters, digits, hyphens and dots", kind.Kind, name)
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("%s: %w; correct its name or its indentation", ID(object), unknown[0])
	}
	if object.GetName() == "" {
		return nil, fmt.Errorf("the %s has no metadata.name; add one", kind.Kind)
	}
	if secret, ok := object.(*corev1.Secret); ok && len(secret.StringData) > 0 {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		for key, value := range secret.StringData {
			secret.Data[key] = []byte(value)
		}
		secret.StringData = nil
	}
	return object, nil
}
