package kube

import (
	"testing"

	kubejson "k8s.io/apimachinery/pkg/runtime/serializer/json"
)

func TestLeadingKindAgreesWithTheStockDecoder(t *testing.T) {
	for _, text := range []string{
		`{"apiVersion":"agent-install.openshift.io/v1beta1","kind":"Agent","spec":{}}`,
		`{"kind":"Status","apiVersion":"v1","status":"Failure","details":{"kind":"agents"},"code":410}`,
		`{"apiVersion":"a/v1","items":[{"apiVersion":"b/v2","kind":"Agent"}],"kind":"AgentList"}`,
		`{"metadata":{"kind":"inner"}}`, `{}`, ``, `{"apiVersion":`, `{"kind":7}`, `<html>`,
	} {
		want, wantErr := kubejson.DefaultMetaFactory.Interpret([]byte(text))
		got, err := leadingKind([]byte(text))
		if (err == nil) != (wantErr == nil) || err == nil && *got != *want {
			t.Errorf("%s: got %v and %v, want %v and %v", text, got, err, want, wantErr)
		}
	}
}
