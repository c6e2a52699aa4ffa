// Package csr judges whether a certificate request comes from a host that is being installed.
package csr

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
)

// The kinds of request.
const (
	Client  = "client"
	Serving = "serving"
)

const (
	nodePrefix    = "system:node:"
	nodesGroup    = "system:nodes"
	authenticated = "system:authenticated"

	bootstrapperNamespace = "openshift-machine-config-operator"
	bootstrapper          = "system:serviceaccount:" + bootstrapperNamespace + ":node-bootstrapper"
)

var bootstrapperGroups = []string{authenticated, "system:serviceaccounts", "system:serviceaccounts:" + bootstrapperNamespace}

// Install is what a request is held against.
type Install struct {
	NodeName string
	// Addresses come from the approved inventory. The Node's own list is not
	// enough, since the node writes that itself.
	Addresses []string
	// Began is by the target cluster's clock.
	Began time.Time
	// TokenID is this install's bootstrap token. Without one, the requester is OpenShift's.
	TokenID string
	// Node is nil until the host has registered one.
	Node *corev1.Node
}

// ErrNotOurs is for a request that has nothing to do with the install, or was refused by someone else.
var ErrNotOurs = errors.New("it is denied, failed, or older than the install")

// NodeName returns the lower-case name of the node that a request is for, or "".
func NodeName(request *certificatesv1.CertificateSigningRequest) string {
	parsed, err := parse(request)
	if err != nil {
		return ""
	}
	if name, ok := strings.CutPrefix(strings.ToLower(parsed.Subject.CommonName), nodePrefix); ok {
		return name
	}
	return ""
}

// ApprovedAt returns when a request was approved, if it was.
func ApprovedAt(request *certificatesv1.CertificateSigningRequest) (time.Time, bool) {
	for _, condition := range request.Status.Conditions {
		if condition.Type == certificatesv1.CertificateApproved && condition.Status == corev1.ConditionTrue {
			if condition.LastUpdateTime.IsZero() {
				return request.CreationTimestamp.Time, true
			}
			return condition.LastUpdateTime.Time, true
		}
	}
	return time.Time{}, false
}

func parse(request *certificatesv1.CertificateSigningRequest) (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(request.Spec.Request)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return nil, errors.New("it holds no PEM certificate request")
	}
	return x509.ParseCertificateRequest(block.Bytes)
}

// Judge returns the kind of a request that may be approved, or the first rule that it breaks.
func Judge(request *certificatesv1.CertificateSigningRequest, install Install) (string, error) {
	refused := slices.ContainsFunc(request.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool {
		return c.Type == certificatesv1.CertificateDenied || c.Type == certificatesv1.CertificateFailed
	})
	if refused || request.CreationTimestamp.Time.Before(install.Began) {
		return "", ErrNotOurs
	}
	parsed, err := parse(request)
	if err != nil {
		return "", err
	}
	switch {
	case parsed.CheckSignature() != nil:
		return "", errors.New("its signature is wrong")
	case !strings.EqualFold(parsed.Subject.CommonName, nodePrefix+install.NodeName):
		return "", fmt.Errorf("it is for %q", parsed.Subject.CommonName)
	case !slices.Equal(parsed.Subject.Organization, []string{nodesGroup}):
		return "", fmt.Errorf("it asks for the groups %q", parsed.Subject.Organization)
	case len(parsed.EmailAddresses)+len(parsed.URIs) > 0:
		return "", errors.New("it names an e-mail address or a URI")
	}
	switch request.Spec.SignerName {
	case certificatesv1.KubeAPIServerClientKubeletSignerName:
		return Client, judgeClient(&request.Spec, parsed, install)
	case certificatesv1.KubeletServingSignerName:
		return Serving, judgeServing(&request.Spec, parsed, install)
	}
	return "", fmt.Errorf("it asks for the signer %q", request.Spec.SignerName)
}

func judgeClient(spec *certificatesv1.CertificateSigningRequestSpec, parsed *x509.CertificateRequest, install Install) error {
	requester, inGroups := bootstrapper, slices.Equal(slices.Sorted(slices.Values(spec.Groups)), bootstrapperGroups)
	if install.TokenID != "" {
		requester, inGroups = "system:bootstrap:"+install.TokenID, slices.Contains(spec.Groups, "system:bootstrappers")
	}
	switch {
	case spec.Username != requester:
		return fmt.Errorf("it comes from %q, not from this install", spec.Username)
	case !inGroups:
		return fmt.Errorf("its requester is in the groups %q", spec.Groups)
	case len(parsed.DNSNames)+len(parsed.IPAddresses) > 0:
		return errors.New("it is for a client and names hosts")
	}
	return judgeUsages(spec.Usages, certificatesv1.UsageClientAuth)
}

func judgeServing(spec *certificatesv1.CertificateSigningRequestSpec, parsed *x509.CertificateRequest, install Install) error {
	switch {
	case spec.Username != parsed.Subject.CommonName:
		return fmt.Errorf("it comes from %q, not from the node", spec.Username)
	case !slices.Contains(spec.Groups, nodesGroup) || !slices.Contains(spec.Groups, authenticated):
		return fmt.Errorf("its requester is in the groups %q", spec.Groups)
	case install.Node == nil:
		return errors.New("its Node does not exist yet")
	}
	for _, name := range parsed.DNSNames {
		if !strings.EqualFold(name, install.NodeName) {
			return fmt.Errorf("it names %q, which is not the host's name", name)
		}
	}
	var listed []string
	for _, address := range install.Node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP || address.Type == corev1.NodeExternalIP {
			listed = append(listed, address.Address)
		}
	}
	for _, raw := range parsed.IPAddresses {
		ip, _ := netip.AddrFromSlice(raw)
		if !holds(install.Addresses, ip) {
			return fmt.Errorf("it names %s, which the host did not have when its install began", raw)
		}
		if !holds(listed, ip) {
			return fmt.Errorf("it names %s, which its Node does not list", raw)
		}
	}
	return judgeUsages(spec.Usages, certificatesv1.UsageServerAuth)
}

func holds(addresses []string, ip netip.Addr) bool {
	return slices.ContainsFunc(addresses, func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && address.Unmap() == ip.Unmap()
	})
}

// judgeUsages leaves key encipherment optional, since only RSA keys have it.
func judgeUsages(usages []certificatesv1.KeyUsage, purpose certificatesv1.KeyUsage) error {
	needed := slices.DeleteFunc(slices.Clone(usages), func(u certificatesv1.KeyUsage) bool { return u == certificatesv1.UsageKeyEncipherment })
	if len(needed) != 2 || !slices.Contains(needed, purpose) || !slices.Contains(needed, certificatesv1.UsageDigitalSignature) {
		return fmt.Errorf("it asks for the usages %q", usages)
	}
	return nil
}
