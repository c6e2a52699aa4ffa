package infraenv

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/discovery"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/token"
	"github.com/rackwake/rackwake/internal/usertext"
)

type pass = kube.Pass[*v1beta1.InfraEnv]

func (c *Controller) sync(ctx context.Context, p *pass) error {
	env, key := p.Object, client.ObjectKeyFromObject(p.Object)
	if wait := c.bursts.remaining(key); wait > 0 && env.Status.ISODownloadURL != "" {
		p.RecheckIn(wait)
		return nil
	}
	c.bursts.forget(key)
	if err := c.Images.Owners.Identify(ctx, env, p.Save); err != nil {
		return err
	}
	env.Status.AgentLabelSelector = metav1.LabelSelector{MatchLabels: map[string]string{v1beta1.InfraEnvLabel: env.Name}}

	env.Status.DebugInfo.EventsURL = c.Links.OfInfraEnv(env)

	published, base, err := c.publish(ctx, env)
	var current token.Claims
	switch class, _ := kube.ClassOf(err); {
	case err == nil:
		current = published.Claims
		c.announce(env, published, base)
	case errors.Is(err, envimage.ErrNoCluster):
		setCondition(env, metav1.ConditionUnknown, v1beta1.ReasonMissingClusterDeployment, err.Error())
		return err
	case class == kube.ClassTransient && env.Status.ISODownloadURL != "":
		return err // A hiccup of the API server must not take a good URL away.
	case c.Images.OnlyLacksBaseOf(env, env.Status.ISODownloadURL, err):
		return err // Nor must a new leader, while an older replica serves it.
	default:
		withdraw(env, err.Error())
	}
	next, failure := c.Images.Overlays.Prune(ctx, env, current, time.Now())
	if p.RecheckIn(next); failure != nil {
		return failure
	}
	return err
}

func (c *Controller) publish(ctx context.Context, env *v1beta1.InfraEnv) (*envimage.Published, *discovery.Base, error) {
	if len(env.Name) > 63 {
		return nil, nil, kube.Invalid("the name has %d characters, and as the value of a label it may have 63; make an InfraEnv with a shorter one", len(env.Name))
	}
	if err := host.CheckLabels(env.Spec.AgentLabels); err != nil {
		return nil, nil, kube.Invalid("spec.agentLabels: %w", err)
	}
	in, err := c.Images.Gather(ctx, env, env)
	if err != nil {
		return nil, nil, err
	}
	if in.Network, err = c.Images.Networks.Of(env); err != nil {
		return nil, nil, err
	}
	published, err := c.Images.Publish(ctx, env, in)
	return published, &in.Base, err
}

func (c *Controller) announce(env *v1beta1.InfraEnv, image *envimage.Published, base *discovery.Base) {
	address, status := c.Images.Address, &env.Status
	url := address.ISO(image.Token, env.Name)
	fresh := url != status.ISODownloadURL
	if fresh || status.CreatedTime == nil {
		status.ISODownloadURL, status.CreatedTime = url, new(metav1.Now().Rfc3339Copy())
	}
	status.BootArtifacts = v1beta1.BootArtifacts{DiscoveryIgnitionURL: address.File(image.Token, discovery.IgnitionFile)}
	if artifacts := &status.BootArtifacts; base.Layout.Kernel.Length > 0 && base.Layout.Initrd.Length > 0 {
		script := discovery.ScriptFile
		if env.Spec.IPXEScriptType == "BootOrderControl" {
			script = discovery.BootOrderFile
		}
		artifacts.Kernel, artifacts.Rootfs = address.Kernel(image.Source), image.RootfsURL
		artifacts.Initrd, artifacts.IPXEScript = address.File(image.Token, discovery.InitrdFile), address.File(image.Token, script)
	}
	status.DebugInfo.StaticNetworkDownloadURL = ""
	if len(image.Networks) > 0 {
		status.DebugInfo.StaticNetworkDownloadURL = address.File(image.Token, discovery.StaticNetworksFile)
	}
	message := fmt.Sprintf("The image is ready. Its base is %s.", base)
	if len(image.Warnings) > 0 {
		warning := usertext.Printable(strings.Join(image.Warnings, " "), 900)
		if message += " " + warning; fresh {
			c.events.Eventf(env, nil, corev1.EventTypeWarning, "CheckSettings", "CreateImage", "%s", warning)
		}
	}
	setCondition(env, metav1.ConditionTrue, v1beta1.ReasonInfraEnvAvailable, message)
}

func withdraw(env *v1beta1.InfraEnv, why string) {
	env.Status.ISODownloadURL, env.Status.CreatedTime = "", nil
	env.Status.BootArtifacts, env.Status.DebugInfo.StaticNetworkDownloadURL = v1beta1.BootArtifacts{}, ""
	setCondition(env, metav1.ConditionFalse, v1beta1.ReasonImageCreationError, why)
}

func setCondition(env *v1beta1.InfraEnv, status metav1.ConditionStatus, reason, message string) {
	condition := v1beta1.Condition{Type: v1beta1.ConditionImageCreated, Status: status, Reason: reason, Message: message}
	v1beta1.SetCondition(&env.Status.Conditions, condition, metav1.Now().Rfc3339Copy())
}
