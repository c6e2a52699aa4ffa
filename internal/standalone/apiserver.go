package standalone

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	crdoptions "k8s.io/apiextensions-apiserver/pkg/cmd/server/options"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"
	"k8s.io/apiserver/pkg/authentication/authenticatorfactory"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	basecompatibility "k8s.io/component-base/compatibility"
	"k8s.io/component-base/tracing"

	"github.com/rackwake/rackwake/internal/standalone/builtin"
)

// storagePrefix starts every key in etcd. Stored data depends on it.
const storagePrefix = "/registry"

// newAPIServer builds one server that holds both custom resources and the built-in kinds.
func newAPIServer(listener net.Listener, cert *servingCert, admin *rest.Config, etcdEndpoint string, room *space) (*crdserver.CustomResourceDefinitions, error) {
	config := server.NewRecommendedConfig(crdserver.Codecs)
	config.EffectiveVersion = releaseVersion{compatibility.DefaultBuildEffectiveVersion()}
	config.MergedResourceConfig = crdserver.DefaultAPIResourceConfigSource()
	config.ExternalAddress = listener.Addr().String()
	config.SecureServing = &server.SecureServingInfo{Listener: listener, Cert: cert, MinTLSVersion: tls.VersionTLS12, HTTP2MaxStreamsPerConnection: 1000}
	config.EnableProfiling = false
	// Without a grace period, one open watch holds up shutdown.
	config.ShutdownWatchTerminationGracePeriod = time.Second

	// kubectl needs v2 beside v3 to validate a List.
	namer := openapi.NewDefinitionNamer(crdserver.Scheme, clientscheme.Scheme)
	config.OpenAPIConfig = server.DefaultOpenAPIConfig(builtin.OpenAPIDefinitions, namer)
	config.OpenAPIV3Config = server.DefaultOpenAPIV3Config(builtin.OpenAPIDefinitions, namer)

	if err := configureAccess(config, admin); err != nil {
		return nil, err
	}

	config.AdmissionControl = admission.NewChainHandler(config.AdmissionControl, room)

	storage := options.NewEtcdOptions(storagebackend.NewDefaultConfig(storagePrefix, crdserver.Codecs.LegacyCodec(apiextensionsv1.SchemeGroupVersion)))
	storage.StorageConfig.Transport.ServerList = []string{etcdEndpoint}
	// Object counts only feed priority and fairness, which is off.
	storage.StorageConfig.CountMetricPollPeriod = 0
	storage.WatchCacheSizes = []string{"events#0"}
	if err := storage.ApplyTo(&config.Config); err != nil {
		return nil, err
	}

	completed := (&crdserver.Config{
		GenericConfig: config,
		ExtraConfig: crdserver.ExtraConfig{
			CRDRESTOptionsGetter: crdoptions.NewCRDRESTOptionsGetter(*storage, config.ResourceTransformers, config.StorageObjectCountTracker),
			MasterCount:          1,
			ServiceResolver:      webhook.NewDefaultServiceResolver(),
			AuthResolverWrapper:  webhook.NewDefaultAuthenticationInfoResolverWrapper(nil, nil, config.LoopbackClientConfig, tracing.NewNoopTracerProvider()),
		},
	}).Complete()
	// Complete turns discovery off, as it expects an aggregator in front.
	completed.GenericConfig.EnableDiscovery = true
	api, err := completed.New(server.NewEmptyDelegate())
	if err != nil {
		return nil, err
	}
	if err := builtin.Install(api.GenericAPIServer, config.RESTOptionsGetter); err != nil {
		return nil, err
	}
	return api, listCRDGroups(api)
}

// configureAccess lets in one all-powerful token, and nothing into a namespace that is absent or on its way out.
func configureAccess(config *server.RecommendedConfig, admin *rest.Config) error {
	config.Authentication.Authenticator = authenticatorfactory.NewFromTokens(map[string]*user.DefaultInfo{
		admin.BearerToken: {Name: "admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}},
	}, nil)
	config.Authorization.Authorizer = authorizerfactory.NewPrivilegedGroups(user.SystemPrivilegedGroup)

	// The stock loopback client has a certificate of its own that never renews.
	config.LoopbackClientConfig = rest.CopyConfig(admin)
	config.LoopbackClientConfig.BearerToken = rand.Text()

	client, err := kubernetes.NewForConfig(config.LoopbackClientConfig)
	if err != nil {
		return err
	}
	config.SharedInformerFactory = informers.NewSharedInformerFactory(client, 0)
	namespaces, err := lifecycle.NewLifecycle(sets.New(builtin.SystemNamespaces()...))
	if err != nil {
		return err
	}
	namespaces.SetExternalKubeClientSet(client)
	namespaces.SetExternalKubeInformerFactory(config.SharedInformerFactory)
	config.AdmissionControl = admission.NewChainHandler(namespaces, backdateEstablished{})
	return namespaces.ValidateInitialization()
}

// releaseVersion fills in the version that Kubernetes' own build sets with linker flags. kubectl and helm parse it.
type releaseVersion struct {
	basecompatibility.EffectiveVersion
}

func (v releaseVersion) Info() *version.Info {
	info := *v.EffectiveVersion.Info()
	info.GitVersion = fmt.Sprintf("v%d.%d.0+rackwake", v.BinaryVersion().Major(), v.BinaryVersion().Minor())
	info.GitCommit = ""
	return &info
}
