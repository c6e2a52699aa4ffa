package operand

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

// Site is where a stack is.
type Site struct {
	// Cluster is a ClusterDeployment in the object's namespace, or empty for the hub's own cluster.
	Cluster   string
	Namespace string
}

// WantedSite reads the user's annotations.
func WantedSite(object *hcov1.HyperConverged) Site {
	return Site{
		Cluster:   strings.TrimSpace(object.Annotations[hcov1.ClusterAnnotation]),
		Namespace: cmp.Or(strings.TrimSpace(object.Annotations[hcov1.NamespaceAnnotation]), object.Namespace),
	}
}

// InstalledSite reads the hub's record, which is made before the first operand.
func InstalledSite(object *hcov1.HyperConverged) (site Site, recorded bool) {
	site.Cluster, site.Namespace, recorded = strings.Cut(object.Annotations[hcov1.InstalledAnnotation], "/")
	return site, recorded
}

// Record is the text that InstalledSite reads.
func (s Site) Record() string { return s.Cluster + "/" + s.Namespace }

func (s Site) String() string {
	if s.Cluster == "" {
		return "the namespace " + s.Namespace + " of the hub's own cluster"
	}
	return "the namespace " + s.Namespace + " of the cluster " + s.Cluster
}

// Identity is what decides the operands' names. It needs no valid spec, so a broken object can still be uninstalled.
type Identity struct {
	Name string
	// Owner is the object as NAMESPACE/NAME.
	Owner string
	Site  Site
}

// Identify prefers the site where the stack already is.
func Identify(object *hcov1.HyperConverged) Identity {
	site, recorded := InstalledSite(object)
	if !recorded {
		site = WantedSite(object)
	}
	return Identity{Name: object.Name, Owner: object.Namespace + "/" + object.Name, Site: site}
}

// UninstallStrategy needs no valid spec either.
func UninstallStrategy(spec *hcov1.Spec) string {
	return cmp.Or(spec.Deployment.UninstallStrategy, spec.UninstallStrategy, hcov1.BlockUninstall)
}

func (f *folder) checkIdentity() {
	if f.Name == "" || len(validation.IsValidLabelValue(f.Name))+len(validation.IsDNS1123Subdomain(f.Name)) > 0 {
		f.refuse("metadata.name", "it becomes a label, so it must be 1 to 63 lower-case letters, digits, dots and dashes")
	}
	f.checkNamespace("the annotation "+hcov1.NamespaceAnnotation, f.Site.Namespace)
	if f.Site.Cluster != "" && len(validation.IsDNS1123Subdomain(f.Site.Cluster)) > 0 {
		f.refuse("the annotation "+hcov1.ClusterAnnotation, "%.80q cannot be the name of a ClusterDeployment in this namespace", f.Site.Cluster)
	}
}
