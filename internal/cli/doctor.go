package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/brakes"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	littleSpace, tooLittleSpace = 4e9, 500e6
	certificateWarning          = 14 * 24 * time.Hour

	unseen = "no controller has looked at it; check --controllers and the hub's log"
)

// findings are the rows of the doctor's table.
type findings [][]string

func (f *findings) add(subject string, fine bool, otherwise, format string, args ...any) {
	if fine {
		otherwise = "ok"
	}
	*f = append(*f, []string{subject, otherwise, fmt.Sprintf(format, args...)})
}

func doctorCommand() *cobra.Command {
	var s scope
	return s.command("doctor", "Check the hub: its address, certificate, images, disk and clusters", "  rackwake doctor", cobra.NoArgs, func(command *cobra.Command, _ []string) error {
		found := findings{{"CHECK", "RESULT", "DETAIL"}}
		health := s.examineHub(command.Context(), &found)
		// Unless a namespace is named, it covers all of them for whoever may see all.
		if !command.Flags().Changed("namespace") && !apierrors.IsForbidden(s.api.List(command.Context(), &v1beta1.InfraEnvList{}, client.Limit(1))) {
			s.namespace = ""
		}
		if err := s.examineObjects(command.Context(), &found, health); err != nil {
			found.add("objects", false, "failed", "%v", err)
		}
		s.examineStacks(command.Context(), &found)
		failed := slices.ContainsFunc(found, func(row []string) bool { return row[1] == "failed" })
		if printTable(command.OutOrStdout(), found); failed {
			return errors.New("a check failed")
		}
		return nil
	})
}

// examineHub returns nil if the hub does not answer.
func (s *scope) examineHub(ctx context.Context, found *findings) *fleet.Health {
	info, err := s.hubInfo(ctx)
	if err != nil {
		found.add("address", false, "failed", "%v", err)
		return nil
	}
	response, err := s.fetch(ctx, info[fleet.HubURLKey]+fleet.HealthPath)
	health := &fleet.Health{}
	if err == nil {
		err = errors.Join(json.NewDecoder(response.Body).Decode(health), response.Body.Close())
	}
	if err != nil {
		found.add("address", false, "failed", "%v; check that the hub runs, its --advertise, and the firewall", err)
		return nil
	}
	advertised, _ := url.Parse(info[fleet.HubURLKey]) // It has just been fetched.
	if address, _ := netip.ParseAddr(advertised.Hostname()); address.IsLoopback() || advertised.Hostname() == "localhost" {
		found.add("address", false, "warning", "%s is loopback, which only simulated hosts can reach; set --advertise", advertised)
	} else {
		found.add("address", true, "", "the hub %s answers at %s from here", health.Version, advertised)
	}
	if response.TLS != nil {
		expiry := response.TLS.PeerCertificates[0].NotAfter
		found.add("certificate", time.Until(expiry) > certificateWarning, "warning", "hosts accept it, and it ends on %s", expiry.Format(time.DateOnly))
		if pinned, err := usertext.Certificates(info[fleet.HubCAKey]); err == nil && fleet.PinsOnly(response.TLS.PeerCertificates[0], pinned) {
			found.add("pinned CA", false, "warning", "%s", fleet.PinnedLeafWarning)
		}
	}
	if free := health.FreeBytes; free >= 0 {
		found.add("disk", free > littleSpace, map[bool]string{true: "warning", false: "failed"}[free > tooLittleSpace], "%s are free for the data directory", fleet.Size(free))
	}
	return health
}

func (s *scope) examineObjects(ctx context.Context, found *findings, health *fleet.Health) error {
	var (
		bases    v1alpha1.BaseImageList
		envs     v1beta1.InfraEnvList
		clusters hivev1.ClusterDeploymentList
	)
	err := s.api.List(ctx, &bases)
	hasNoBase := err == nil && len(bases.Items) == 0
	if apierrors.IsForbidden(err) {
		err = nil // They are in no namespace.
	}
	err = errors.Join(err, s.api.List(ctx, &envs, client.InNamespace(s.namespace)), s.api.List(ctx, &clusters, client.InNamespace(s.namespace)))
	if health != nil && len(health.BuiltInImages) > 0 {
		found.add("built-in image", true, "", "for %s", strings.Join(health.BuiltInImages, " and "))
	} else if health != nil && hasNoBase {
		found.add("built-in image", false, "failed", `there is none, and no BaseImage; run "rackwake image build" and restart the hub`)
	}
	if settings := (corev1.ConfigMap{}); s.api.Get(ctx, client.ObjectKey{Namespace: hubNamespace(), Name: brakes.ConfigMap}, &settings) == nil && brakes.Notice(&settings) != "" {
		found.add("brakes", false, "warning", "%s", brakes.Notice(&settings))
	}
	for _, base := range bases.Items {
		ready, message := false, unseen
		if c := meta.FindStatusCondition(base.Status.Conditions, v1alpha1.ConditionReady); c != nil {
			ready, message = c.Status == "True", c.Message
		}
		found.add("baseimage "+base.Name, ready, "failed", "%s", message)
	}
	for _, env := range envs.Items {
		ready, message := false, unseen
		if c := v1beta1.FindCondition(env.Status.Conditions, v1beta1.ConditionImageCreated); c != nil {
			ready, message = c.Status == "True", c.Message
		}
		found.add("infraenv "+env.Namespace+"/"+env.Name, ready, "failed", "%s", message)
	}
	for _, cluster := range clusters.Items {
		if cluster.AgentClusterInstallName() == "" {
			continue
		}
		ready, message := false, "the hub has not reached it yet"
		for _, c := range cluster.Status.Conditions {
			if c.Type == "RequirementsMet" && c.Status == "False" {
				ready, message = false, c.Message
				break
			} else if c.Type == "Unreachable" {
				ready, message = c.Status == "False", c.Message
			}
		}
		found.add("cluster "+cluster.Namespace+"/"+cluster.Name, ready, "failed", "%s", message)
	}
	return err
}

// examineStacks also covers target clusters that no host joins. Someone who may not list stacks gets no rows.
func (s *scope) examineStacks(ctx context.Context, found *findings) {
	var stacks hcov1.HyperConvergedList
	if err := s.api.List(ctx, &stacks, client.InNamespace(s.namespace)); err != nil && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) {
		found.add("stacks", false, "failed", "%v", err)
	}
	for _, stack := range stacks.Items {
		result, message := judgeStack(stack.Status.Conditions)
		found.add("hco "+stack.Namespace+"/"+stack.Name, false, result, "%s", message)
	}
}

// judgeStack only warns of a stack that is not available, since a new one takes minutes.
func judgeStack(conditions []metav1.Condition) (result, message string) {
	last, available := meta.FindStatusCondition(conditions, hcov1.ConditionReconcileComplete), meta.FindStatusCondition(conditions, hcov1.ConditionAvailable)
	switch {
	case last == nil:
		return "failed", unseen
	case last.Status != metav1.ConditionTrue:
		return "failed", last.Message
	case meta.IsStatusConditionTrue(conditions, hcov1.ConditionDegraded):
		return "failed", meta.FindStatusCondition(conditions, hcov1.ConditionDegraded).Message
	case available != nil && available.Status != metav1.ConditionTrue:
		return "warning", available.Message
	}
	return "ok", last.Message
}
