package site

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
)

// Site is what all hosts of a spreadsheet share.
type Site struct {
	// Name is the InfraEnv's.
	Name, Namespace string
	Network         Template
	SSHKey          string
	// Profile and Cluster, if set, make hosts install themselves. Cluster is a name in Namespace, or namespace/name.
	Profile, Cluster string
	InsecureBMCs     bool
}

// NeedsMACs reports what a host's network lacks, as the name of a column, or "".
func (s Site) NeedsMACs(h Host) string {
	switch {
	case !s.Network.IsZero() && h.MAC == "":
		return "mac"
	case s.Network.Bond != "" && h.MAC2 == "":
		return "mac2"
	}
	return ""
}

// Objects returns a site's objects, with each one after those that it needs.
func (s Site) Objects(hosts []Host) ([]runtime.Object, error) {
	var mistakes Mistakes
	var networks, machines []runtime.Object
	for _, h := range slices.SortedFunc(slices.Values(hosts), func(a, b Host) int { return strings.Compare(a.Name, b.Name) }) {
		machines = append(machines, s.secret(h), s.machine(h))
		if column := s.NeedsMACs(h); column != "" {
			mistakes.Add(h.Row, column, "the network needs this card's MAC address; fill it in, or give --discover-macs")
		} else if !s.Network.IsZero() {
			network, err := s.networkOf(h)
			if err != nil {
				return nil, fmt.Errorf("the network template: %w", err)
			}
			networks = append(networks, network)
		}
	}
	env := &v1beta1.InfraEnv{TypeMeta: metav1.TypeMeta{APIVersion: v1beta1.GroupVersion.String(), Kind: "InfraEnv"}, ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}}
	env.Spec.SSHAuthorizedKey, env.Spec.NMStateConfigLabelSelector.MatchLabels = s.SSHKey, map[string]string{v1beta1.InfraEnvLabel: s.Name}
	return slices.Concat(networks, []runtime.Object{env}, machines), mistakes.Err()
}

func (s Site) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: name, Labels: map[string]string{v1beta1.InfraEnvLabel: s.Name}}
}

func (s Site) secret(h Host) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: s.meta(h.Name + "-bmc"),
		Data: map[string][]byte{"username": []byte(h.Username), "password": []byte(h.Password)},
	}
}

func (s Site) machine(h Host) *metal3.BareMetalHost {
	machine := &metal3.BareMetalHost{TypeMeta: metav1.TypeMeta{APIVersion: metal3.GroupVersion.String(), Kind: "BareMetalHost"}, ObjectMeta: s.meta(h.Name)}
	machine.Spec = metal3.BareMetalHostSpec{
		Online: true, BootMACAddress: h.MAC, AutomatedCleaningMode: "disabled",
		BMC: metal3.BMC{Address: h.BMC, CredentialsName: h.Name + "-bmc", DisableCertificateVerification: s.InsecureBMCs},
	}
	cluster := s.Cluster
	if cluster != "" && !strings.Contains(cluster, "/") {
		cluster = s.Namespace + "/" + cluster
	}
	for name, value := range map[string]string{
		metal3.HostnameAnnotation: h.Name, metal3.RoleAnnotation: h.Role, metal3.ClusterAnnotation: cluster,
		v1alpha1.InstallProfileAnnotation: s.Profile, v1alpha1.SerialAnnotation: h.Serial,
	} {
		if value != "" {
			metav1.SetMetaDataAnnotation(&machine.ObjectMeta, name, value)
		}
	}
	return machine
}

func (s Site) networkOf(h Host) (*v1beta1.NMStateConfig, error) {
	cards, document, err := s.Network.network(h)
	config := &v1beta1.NMStateConfig{TypeMeta: metav1.TypeMeta{APIVersion: v1beta1.GroupVersion.String(), Kind: "NMStateConfig"}, ObjectMeta: s.meta(h.Name)}
	config.Spec.Config.Raw = document
	for _, card := range cards {
		config.Spec.Interfaces = append(config.Spec.Interfaces, v1beta1.NamedInterface{Name: card.Name, MACAddress: card.MAC})
	}
	return config, err
}
