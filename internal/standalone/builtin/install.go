package builtin

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/server"
)

// group is one API group, with a scheme of its own.
type group struct {
	version schema.GroupVersion
	scheme  *runtime.Scheme
	codecs  serializer.CodecFactory
	storage map[string]rest.Storage
}

// Install adds the built-in kinds to a server.
func Install(s *server.GenericAPIServer, options generic.RESTOptionsGetter) error {
	groups := map[schema.GroupVersion]*group{}
	for _, k := range kinds {
		if groups[k.version] == nil {
			groups[k.version] = newGroup(k.version)
		}
		if err := groups[k.version].register(k); err != nil {
			return fmt.Errorf("%s: %w", k.plural, err)
		}
	}
	// A store reads its scheme from the moment it is made, so every scheme must be whole by now.
	for _, k := range kinds {
		if err := groups[k.version].add(k, options); err != nil {
			return fmt.Errorf("%s: %w", k.plural, err)
		}
	}
	newEvents := newGroup(eventsv1.SchemeGroupVersion)
	if err := newEvents.addEventView(groups[corev1.SchemeGroupVersion].storage[events.plural]); err != nil {
		return err
	}
	groups[newEvents.version] = newEvents
	for _, g := range groups {
		if err := g.install(s); err != nil {
			return fmt.Errorf("install %s: %w", g.version, err)
		}
	}
	return nil
}

func newGroup(version schema.GroupVersion) *group {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, version)
	// Request options are decoded as core v1 in every group.
	if version != corev1.SchemeGroupVersion {
		metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	}
	return &group{version: version, scheme: scheme, storage: map[string]rest.Storage{}}
}

func (g *group) internal() schema.GroupVersion {
	return schema.GroupVersion{Group: g.version.Group, Version: runtime.APIVersionInternal}
}

func (g *group) register(k *kind) error {
	// The server decodes into an internal version; one type plays both roles.
	g.scheme.AddKnownTypes(g.version, k.object, k.list)
	g.scheme.AddKnownTypes(g.internal(), k.object, k.list)
	g.codecs = serializer.NewCodecFactory(g.scheme)
	return g.scheme.AddFieldLabelConversionFunc(g.version.WithKind(k.name()), k.selectableField)
}

func (g *group) add(k *kind, options generic.RESTOptionsGetter) error {
	main, err := newStore(k, g, options)
	if err != nil {
		return err
	}
	g.storage[k.plural] = main
	for name, copyPart := range k.subresources {
		g.storage[k.plural+"/"+name] = main.subresource(copyPart)
	}
	return nil
}

func (g *group) install(s *server.GenericAPIServer) error {
	info := server.NewDefaultAPIGroupInfo(g.version.Group, g.scheme, metav1.ParameterCodec, g.codecs)
	info.PrioritizedVersions = []schema.GroupVersion{g.version}
	info.VersionedResourcesStorageMap[g.version.Version] = g.storage
	if g.version.Group == corev1.GroupName {
		return s.InstallLegacyAPIGroup(server.DefaultLegacyAPIPrefix, &info)
	}
	return s.InstallAPIGroup(&info)
}
