package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/discovery"
)

type imageView struct {
	Namespace    string `json:"namespace"`
	Name         string `json:"name"`
	Architecture string `json:"architecture"`
	SSHKey       string `json:"sshKey,omitempty"`
	URL          string `json:"url,omitempty"`
	ScriptURL    string `json:"scriptURL,omitempty"`
	Message      string `json:"message,omitempty"`
}

func (s *Server) images(ctx context.Context, u user, _ *http.Request) ([]imageView, error) {
	envs, err := visible(ctx, &s.rights, u, s.InfraEnvs.All(), &v1beta1.InfraEnvList{})
	views := []imageView{}
	for _, env := range envs {
		view := imageView{Namespace: env.Namespace, Name: env.Name, Architecture: arch.Canonical(env.Spec.CPUArchitecture), URL: env.Status.ISODownloadURL, ScriptURL: env.Status.BootArtifacts.IPXEScript}
		if created := v1beta1.FindCondition(env.Status.Conditions, v1beta1.ConditionImageCreated); created != nil {
			view.Message = created.Message
		}
		views = append(views, view)
	}
	slices.SortFunc(views, func(a, b imageView) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return views, err
}

func (s *Server) createImage(ctx context.Context, u user, r *http.Request) (form imageView, err error) {
	if json.NewDecoder(r.Body).Decode(&form) != nil {
		return form, errors.New("the form cannot be read, or is over 64 KiB")
	}
	env := &v1beta1.InfraEnv{ObjectMeta: metav1.ObjectMeta{Namespace: form.Namespace, Name: form.Name}}
	env.Spec.CPUArchitecture, env.Spec.SSHAuthorizedKey = form.Architecture, form.SSHKey
	if _, err := discovery.SettingsOf(&env.Spec); err != nil {
		return form, err
	}
	return form, u.Create(ctx, env)
}
