package spoke

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/token"
)

// TokenLifetime is how long a bootstrap token works unless it is extended.
const TokenLifetime = 2 * time.Hour

// attemptAnnotation says which install a bootstrap token belongs to.
const attemptAnnotation = "rackwake.dev/attempt"

func tokenSecretName(attempt string) string { return "bootstrap-token-" + token.BootstrapID(attempt) }

// PutToken makes an install's bootstrap token work for TokenLifetime from now.
func (c *Cluster) PutToken(ctx context.Context, attempt, secret, nodeName string) error {
	return c.putToken(ctx, attempt, secret, nodeName, true)
}

// ExtendToken is PutToken that keeps the secret which the host was given, since the hub's key may have been rotated.
func (c *Cluster) ExtendToken(ctx context.Context, attempt, secretIfGone, nodeName string) error {
	return c.putToken(ctx, attempt, secretIfGone, nodeName, false)
}

func (c *Cluster) putToken(ctx context.Context, attempt, secret, nodeName string, replace bool) error {
	wanted := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: tokenSecretName(attempt), Annotations: map[string]string{attemptAnnotation: attempt}},
		Type:       corev1.SecretTypeBootstrapToken,
		StringData: map[string]string{
			"description":                    "Lets " + nodeName + " join. Rackwake removes it afterwards.",
			"token-id":                       token.BootstrapID(attempt),
			"token-secret":                   secret,
			"expiration":                     c.OwnTime(time.Now()).Add(TokenLifetime).UTC().Format(time.RFC3339),
			"usage-bootstrap-authentication": "true",
			"usage-bootstrap-signing":        "true",
			"auth-extra-groups":              "system:bootstrappers:kubeadm:default-node-token",
		},
	}
	return c.Call(ctx, func(ctx context.Context) error {
		secrets := c.Typed.CoreV1().Secrets(metav1.NamespaceSystem)
		if _, err := secrets.Create(ctx, wanted, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
			return err
		}
		found, err := secrets.Get(ctx, wanted.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if found.Annotations[attemptAnnotation] != attempt {
			return fmt.Errorf("the Secret %s belongs to someone else", wanted.Name)
		}
		if found.StringData = wanted.StringData; !replace {
			delete(found.StringData, "token-secret")
		}
		_, err = secrets.Update(ctx, found, metav1.UpdateOptions{})
		return err
	})
}

// DeleteToken removes an install's bootstrap token, if it is there.
func (c *Cluster) DeleteToken(ctx context.Context, attempt string) error {
	return c.Call(ctx, func(ctx context.Context) error {
		secrets := c.Typed.CoreV1().Secrets(metav1.NamespaceSystem)
		found, err := secrets.Get(ctx, tokenSecretName(attempt), metav1.GetOptions{})
		if err == nil && found.Annotations[attemptAnnotation] == attempt {
			err = secrets.Delete(ctx, found.Name, metav1.DeleteOptions{})
		}
		return client.IgnoreNotFound(err)
	})
}

// Approve approves the very version of a request that was judged.
func (c *Cluster) Approve(ctx context.Context, request *certificatesv1.CertificateSigningRequest) error {
	request = request.DeepCopy()
	request.Status.Conditions = append(request.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, LastUpdateTime: metav1.Now(),
		Reason: "NodeCSRApprove", Message: "Rackwake installed this host.",
	})
	return c.Call(ctx, func(ctx context.Context) error {
		_, err := c.Typed.CertificatesV1().CertificateSigningRequests().UpdateApproval(ctx, request.Name, request, metav1.UpdateOptions{})
		return err
	})
}

// LabelNode adds labels to a Node, and removes none.
func (c *Cluster) LabelNode(ctx context.Context, name string, labels map[string]string) error {
	patch, err := json.Marshal(map[string]map[string]map[string]string{"metadata": {"labels": labels}})
	if err != nil {
		return err
	}
	return c.Call(ctx, func(ctx context.Context) error {
		_, err := c.Typed.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}
