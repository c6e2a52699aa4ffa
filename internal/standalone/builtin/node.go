package builtin

import (
	"cmp"
	"context"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// Nodes and signing requests are only stored: nothing here runs a node or signs a certificate.

var nodes = &kind{
	version: corev1.SchemeGroupVersion, plural: "nodes", shortNames: []string{"no"},
	object: &corev1.Node{}, list: &corev1.NodeList{},
	columns: []string{"Status"},
	cells: func(obj object) []string {
		for _, c := range obj.(*corev1.Node).Status.Conditions {
			if c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue {
				return []string{"Ready"}
			}
		}
		return []string{"NotReady"}
	},
	subresources: map[string]func(from, to object){
		"status": func(from, to object) { to.(*corev1.Node).Status = from.(*corev1.Node).Status },
	},
}

type signingRequest = certificatesv1.CertificateSigningRequest

var signingRequests = &kind{
	version: certificatesv1.SchemeGroupVersion, plural: "certificatesigningrequests", shortNames: []string{"csr"},
	object: &signingRequest{}, list: &certificatesv1.CertificateSigningRequestList{},
	validName: anyPathSegment,
	columns:   []string{"SignerName", "Requestor", "Condition"},
	cells: func(obj object) []string {
		csr := obj.(*signingRequest)
		var states []string
		for _, c := range csr.Status.Conditions {
			states = append(states, string(c.Type))
		}
		return []string{csr.Spec.SignerName, csr.Spec.Username, cmp.Or(strings.Join(states, ","), "Pending")}
	},
	fields: func(obj object) fields.Set {
		return fields.Set{"spec.signerName": obj.(*signingRequest).Spec.SignerName}
	},
	prepare: prepareSigningRequest,
	subresources: map[string]func(from, to object){
		"status": func(from, to object) { to.(*signingRequest).Status = from.(*signingRequest).Status },
		"approval": func(from, to object) {
			to.(*signingRequest).Status.Conditions = from.(*signingRequest).Status.Conditions
		},
	},
}

// prepareSigningRequest records who asked, and keeps the request as it was made.
func prepareSigningRequest(ctx context.Context, obj, old object) {
	csr := obj.(*signingRequest)
	if was, ok := old.(*signingRequest); ok {
		csr.Spec = was.Spec
		return
	}
	csr.Status = certificatesv1.CertificateSigningRequestStatus{}
	if who, ok := request.UserFrom(ctx); ok {
		csr.Spec.Username, csr.Spec.UID, csr.Spec.Groups, csr.Spec.Extra = who.GetName(), who.GetUID(), who.GetGroups(), nil
	}
}
