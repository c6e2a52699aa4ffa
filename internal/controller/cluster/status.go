package cluster

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	hivev1 "github.com/rackwake/rackwake/api/hive/v1"
	hiveext "github.com/rackwake/rackwake/api/hiveextensions/v1beta1"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/spoke"
	"github.com/rackwake/rackwake/internal/target"
)

// The conditions of a ClusterDeployment.
const (
	conditionRequirementsMet = "RequirementsMet"
	conditionUnreachable     = "Unreachable"
)

const yes, no = metav1.ConditionTrue, metav1.ConditionFalse

func set(conditions *[]hivev1.Condition, kind string, status metav1.ConditionStatus, reason, message string) {
	hivev1.SetCondition(conditions, hivev1.Condition{Type: kind, Status: status, Reason: reason, Message: message}, metav1.Now().Rfc3339Copy())
}

func (c *Controller) syncDeployment(ctx context.Context, p *kube.Pass[*hivev1.ClusterDeployment]) error {
	deployment, conditions := p.Object, &p.Object.Status.Conditions
	cluster, err := c.Targets.Clusters.Find(client.ObjectKeyFromObject(deployment))
	cluster.Deployment = deployment
	switch {
	case !cluster.Installed():
		set(conditions, conditionRequirementsMet, no, "InstallationNotSupported", "The cluster is not installed, and "+target.NotInstalled+".")
		return nil
	case err != nil:
		set(conditions, conditionRequirementsMet, no, "MissingAgentClusterInstall", err.Error())
	default:
		set(conditions, conditionRequirementsMet, yes, "ClusterImported", "Hosts can be added to the cluster.")
	}
	connection, err := c.Targets.Spokes.For(ctx, deployment)
	if err == nil {
		err = connection.Health()
	}
	if class, _ := kube.ClassOf(err); err == nil {
		set(conditions, conditionUnreachable, no, "ClusterReachable", "The cluster answers.")
	} else if class != kube.ClassTransient && !errors.Is(err, spoke.ErrConnecting) {
		set(conditions, conditionUnreachable, yes, "ErrorConnectingToCluster", err.Error())
	}
	return err
}

// syncInstall sets no owner reference: the ClusterDeployment's finalizer
// deletes this object, and after a restore a stale reference would.
func (c *Controller) syncInstall(_ context.Context, p *kube.Pass[*hiveext.AgentClusterInstall]) error {
	install, status := p.Object, &p.Object.Status
	key := client.ObjectKey{Namespace: install.Namespace, Name: install.Spec.ClusterDeploymentRef.Name}
	cluster := target.Cluster{Deployment: c.Targets.Clusters.Deployments.Get(key), Install: install}
	var fault string
	switch {
	case cluster.Deployment == nil:
		fault = fmt.Sprintf("The ClusterDeployment %s does not exist; create it, or correct spec.clusterDeploymentRef.", key)
	case cluster.Deployment.AgentClusterInstallName() != install.Name:
		fault = fmt.Sprintf("The ClusterDeployment %s does not name this object; set its spec.clusterInstallRef.", key)
	case !cluster.Installed():
		fault = "The cluster is not installed, and " + target.NotInstalled + "."
		set(&status.Conditions, "RequirementsMet", no, "ClusterNotReady", fault)
		set(&status.Conditions, "Completed", no, v1beta1.ReasonInstallationNotStarted, fault)
	}
	if fault != "" {
		set(&status.Conditions, v1beta1.ConditionSpecSynced, no, v1beta1.ReasonInputError, fault)
		status.DebugInfo.State, status.DebugInfo.StateInfo = "", fault
		return nil
	}
	const imported = "The cluster is installed, and hosts can be added to it."
	set(&status.Conditions, v1beta1.ConditionSpecSynced, yes, v1beta1.ReasonSyncOK, "The spec has been applied.")
	set(&status.Conditions, v1beta1.ConditionValidated, yes, v1beta1.ReasonValidationsPassing, "Each host is checked when it is bound.")
	set(&status.Conditions, "RequirementsMet", yes, "ClusterAlreadyInstalling", imported)
	set(&status.Conditions, "Completed", yes, v1beta1.ReasonInstallationCompleted, imported)
	set(&status.Conditions, "Stopped", yes, v1beta1.ReasonInstallationCompleted, imported)
	set(&status.Conditions, "Failed", no, "InstallationNotFailed", imported)
	status.DebugInfo.State, status.DebugInfo.StateInfo = "adding-hosts", imported
	return nil
}
