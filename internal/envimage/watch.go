package envimage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/kube"
)

func inputsOf(env *v1beta1.InfraEnv) []string {
	terms := []string{env.Namespace}
	if ref := env.Spec.PullSecretRef; ref != nil {
		terms = append(terms, "Secret "+env.Namespace+"/"+ref.Name)
	}
	if key, named := MirrorKey(env); named {
		terms = append(terms, "ConfigMap "+key.String())
	}
	if key := host.ClusterKey(env.Spec.ClusterRef, env.Namespace); key != "" {
		terms = append(terms, "Cluster "+key, "Cluster")
	}
	return terms
}

// OnInputChange calls a function with each InfraEnv whose image may have
// become different. Each listener needs a name of its own.
func (c *Composer) OnInputChange(ctx context.Context, informers cache.Informers, listener string, changed func(client.ObjectKey)) error {
	envs, errEnvs := kube.NewIndex(ctx, informers, &v1beta1.InfraEnv{}, "inputs-"+listener, inputsOf)
	configMaps, errMaps := kube.NewIndex(ctx, informers, &corev1.ConfigMap{}, "", nil)
	baseImages, errBases := kube.NewIndex(ctx, informers, &v1alpha1.BaseImage{}, "", nil)
	if err := errors.Join(errEnvs, errMaps, errBases); err != nil {
		return err
	}
	each := func(envs []*v1beta1.InfraEnv) {
		for _, env := range envs {
			changed(client.ObjectKeyFromObject(env))
		}
	}
	users := func(kind string, object client.Object) {
		each(envs.Find(kind + " " + client.ObjectKeyFromObject(object).String()))
	}
	c.Keys.OnChange(func() { each(envs.All()) })
	c.Bases.OnSettle(func() { each(envs.All()) })
	return errors.Join(
		envs.OnChange(func(before, after *v1beta1.InfraEnv) {
			if before != nil && after != nil && (before.Generation != after.Generation || !maps.Equal(before.Annotations, after.Annotations)) {
				changed(client.ObjectKeyFromObject(after))
			}
		}),
		c.Networks.Configs.OnChange(func(before, after *v1beta1.NMStateConfig) {
			each(slices.DeleteFunc(envs.Find(cmp.Or(after, before).Namespace), func(env *v1beta1.InfraEnv) bool {
				return !Selects(env, before) && !Selects(env, after)
			}))
		}),
		c.Overlays.Secrets.OnChange(func(before, after *corev1.Secret) { users("Secret", cmp.Or(after, before)) }),
		configMaps.OnChange(func(before, after *corev1.ConfigMap) { users("ConfigMap", cmp.Or(after, before)) }),
		baseImages.OnChange(func(before, after *v1alpha1.BaseImage) {
			if before == nil || after == nil || before.Generation != after.Generation {
				each(envs.All())
			}
		}),
		c.Clusters.Deployments.OnChange(func(before, after *hivev1.ClusterDeployment) { users("Cluster", cmp.Or(after, before)) }),
		c.Clusters.Installs.OnChange(func(before, after *hiveext.AgentClusterInstall) {
			for _, deployment := range c.Clusters.OfInstall(cmp.Or(after, before)) {
				users("Cluster", deployment)
			}
		}),
		c.Clusters.ImageSets.OnChange(func(_, _ *hivev1.ClusterImageSet) { each(envs.Find("Cluster")) }),
	)
}
