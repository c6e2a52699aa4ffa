package cli

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/bases"
)

const defaultInfraEnvName = "default"

// readDefaultInfraEnv returns nil if it finds none. It lists, since the chart's role may not get.
func readDefaultInfraEnv(ctx context.Context, c client.Reader) *v1beta1.InfraEnv {
	var found v1beta1.InfraEnvList
	if c.List(ctx, &found, client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"metadata.name": defaultInfraEnvName}) != nil || len(found.Items) == 0 {
		return nil
	}
	return &found.Items[0]
}

// defaultArchitecture is empty, which means x86_64, unless all built-in images are for others.
func defaultArchitecture(images []string) (chosen string) {
	for _, path := range images {
		architecture, _ := bases.BuiltInArchitecture(path) // The hub has read each before.
		if architecture == arch.X86_64 {
			return ""
		}
		chosen = cmp.Or(chosen, architecture)
	}
	return chosen
}

// makeDefaultInfraEnv reports whether it exists in the end. A failure is no reason to stop serving other hosts.
func makeDefaultInfraEnv(ctx context.Context, c client.Client, architecture string, log *slog.Logger) bool {
	// It reads first, since a full disk or a missing right refuses even the making of what exists.
	for complained := false; readDefaultInfraEnv(ctx, c) == nil; complained = true {
		switch err := c.Create(ctx, &v1beta1.InfraEnv{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: defaultInfraEnvName}, Spec: v1beta1.InfraEnvSpec{CPUArchitecture: architecture},
		}); {
		case client.IgnoreAlreadyExists(err) == nil:
			return true
		case apierrors.IsForbidden(err):
			log.Error("this account may not make the default InfraEnv; create default/default yourself, or leave out --default-infraenv", "error", err)
			return false
		case !complained && ctx.Err() == nil:
			log.Error("cannot make the default InfraEnv, and will keep trying", "error", err)
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(2 * time.Second):
		}
	}
	return true
}

// announceDefaultInfraEnv prints changes too, since the stored URL may be from a start with another address.
func announceDefaultInfraEnv(ctx context.Context, command *cobra.Command, c client.Reader) {
	for shown, tries := "", 0; tries < 60; tries++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
		env := readDefaultInfraEnv(ctx, c)
		if env == nil {
			continue
		}
		line := "Boot machines from " + env.Status.ISODownloadURL
		if created := v1beta1.FindCondition(env.Status.Conditions, v1beta1.ConditionImageCreated); created == nil {
			continue
		} else if created.Status != metav1.ConditionTrue {
			line = "The default InfraEnv has no image: " + created.Message
		}
		if line != shown {
			say(command, "%s", line)
			shown = line
		}
	}
}
