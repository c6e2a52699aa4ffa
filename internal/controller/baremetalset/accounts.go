package baremetalset

import (
	"context"
	"encoding/json"
	"strings"
	"unicode"

	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/playbook"
	"github.com/rackwake/rackwake/internal/usertext"
)

// The keys of the Secrets that a set names.
const (
	sshKeysKey  = "authorized_keys"
	passwordKey = "NodeRootPassword"
)

// account is an entry of cloud-init's users.
type account struct {
	Name     string   `json:"name"`
	Keys     []string `json:"ssh_authorized_keys,omitempty"`
	Sudo     string   `json:"sudo,omitempty"`
	Shell    string   `json:"shell,omitempty"`
	Password string   `json:"plain_text_passwd,omitempty"`
	Locked   bool     `json:"lock_passwd"`
}

// userData makes the account that the playbooks log in to. It is JSON, so that a password stays text.
func (r *round) userData(ctx context.Context) ([]byte, error) {
	spec := &r.set.Spec
	text, err := r.secretValue(ctx, spec.DeploymentSSHSecret, sshKeysKey)
	if err != nil {
		return nil, err
	}
	keys, err := usertext.SSHKeys(text)
	if err != nil || len(keys) == 0 {
		// The cause is left out, since a private key may have been put there.
		return nil, invalid("%s in the Secret %s is not a list of public SSH keys; put the content of a .pub file there", sshKeysKey, spec.DeploymentSSHSecret)
	}
	accounts := []account{{Name: playbook.SSHUser, Keys: keys, Sudo: "ALL=(ALL) NOPASSWD:ALL", Shell: "/bin/bash", Locked: true}}
	if spec.PasswordSecret != "" {
		password, err := r.secretValue(ctx, spec.PasswordSecret, passwordKey)
		if err != nil {
			return nil, err
		}
		if password = strings.TrimRight(password, "\n"); password == "" || strings.ContainsFunc(password, unicode.IsControl) {
			return nil, invalid("%s in the Secret %s must be one line of text; correct it", passwordKey, spec.PasswordSecret)
		}
		accounts = append(accounts, account{Name: "root", Password: password})
	}
	data, err := json.Marshal(map[string][]account{"users": accounts})
	return append([]byte("#cloud-config\n"), data...), err
}

func (r *round) secretValue(ctx context.Context, name, key string) (string, error) {
	secret, err := r.Inputs.Secret(ctx, client.ObjectKey{Namespace: r.set.Namespace, Name: name})
	if err != nil {
		return "", r.explain(err, ospv1.ReasonSecretMissing)
	}
	value, found := secret.Data[key]
	if !found {
		return "", invalid("the Secret %s has no key named %s; add it", name, key)
	}
	return string(usertext.Clean(value)), nil
}
