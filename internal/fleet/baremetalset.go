package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/overcloud"
)

// maxHostsShown keeps the explanation of a large set on one screen.
const maxHostsShown = 10

func explainBaremetalSet(ctx context.Context, c client.Reader, key client.ObjectKey, hosts []*Host) (Explanation, error) {
	set := &ospv1.OpenStackBaremetalSet{}
	if err := c.Get(ctx, key, set); err != nil {
		return Explanation{}, err
	}
	current := set.Status.Conditions.Current()
	switch current.Type {
	case "":
		return blocked("No controller has looked at it.", nil, "rackwake doctor"), nil
	case ospv1.StateProvisioned, ospv1.StateEmpty:
		return Explanation{Summary: "Nothing blocks it: " + current.Message + "."}, nil
	}
	why := Explanation{
		Blocked:  !slices.Contains([]string{ospv1.ReasonInstalling, ospv1.ReasonReleasing, ospv1.ReasonReserving}, current.Reason),
		Summary:  fmt.Sprintf("%d of its %d hosts are provisioned.", set.Status.ProvisioningStatus.ReadyCount, set.Spec.Count),
		Evidence: []string{current.Type + " (" + current.Reason + "): " + current.Message},
		Fixes:    baremetalSetFixes(set, current.Reason, current.Message),
	}
	byAgent := map[string]*Host{}
	for _, h := range hosts {
		if h.Agent != nil && h.Agent.Namespace == set.Namespace {
			byAgent[h.Agent.Name] = h
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(set.Status.BaremetalHosts), overcloud.ByNumber) {
		entry := set.Status.BaremetalHosts[name]
		if h := byAgent[entry.HostRef]; h != nil && entry.ProvisioningState != ospv1.StateProvisioned {
			own := h.Why()
			if why.Blocked = why.Blocked || own.Blocked; len(why.Evidence) > maxHostsShown {
				continue
			}
			if why.Evidence = append(why.Evidence, name+": "+own.Summary); own.Blocked {
				why.Fixes = append(why.Fixes, "rackwake why "+h.Agent.Name+" -n "+set.Namespace)
			}
		}
	}
	return why, nil
}

func baremetalSetFixes(set *ospv1.OpenStackBaremetalSet, reason, message string) []string {
	in, edit := " -n "+set.Namespace, kubectl(set, "edit", "osbmset", "")
	switch reason {
	case ospv1.ReasonInstalling, ospv1.ReasonReleasing, ospv1.ReasonReserving, ospv1.ReasonInstallFailed:
		return nil
	case ospv1.ReasonPaused:
		return []string{"rackwake resume"}
	case ospv1.ReasonInsufficientHosts:
		return []string{"rackwake hosts" + in, "rackwake approve HOST" + in + "    # the set then ERASES a disk of it", edit}
	case ospv1.ReasonHostsNotMarked:
		return []string{"kubectl annotate agent -l " + ospv1.HostnameLabel + "=HOSTNAME " + ospv1.DeleteHostAnnotation + "=true" + in + "    # STOPS what it runs"}
	case ospv1.ReasonBaremetalHostNotFound:
		return []string{kubectl(set, "annotate", "osbmset", ospv1.DeleteHostsAnnotation+"=HOSTNAME --overwrite") + "    # a spare is ERASED in its place, unless you lower the count",
			kubectl(set, "annotate", "osbmset", ospv1.DeleteHostsAnnotation+"-") + "    # once it has gone"}
	case ospv1.ReasonSecretMissing:
		return []string{"kubectl create secret generic NAME --from-file=KEY=FILE" + in + "    # KEY is authorized_keys, or NodeRootPassword"}
	case ospv1.ReasonNetConfigNotFound:
		return []string{"kubectl apply -f NETCONFIG.yaml" + in}
	case ospv1.ReasonPoolExhausted, ospv1.ReasonAddressConflict, ospv1.ReasonNetNotFound, ospv1.ReasonRecordMissing, ospv1.ReasonInUse:
		return []string{"kubectl edit osnetconfig" + in, edit}
	}
	switch {
	case strings.Contains(message, ospv1.ImageDigestAnnotation):
		return []string{kubectl(set, "annotate", "osbmset", ospv1.ImageDigestAnnotation+"=DIGEST --overwrite") + "    # ERASES approved Agents that fit; for inherited hosts, set the generator's debug.skipWaiting instead"}
	case strings.Contains(message, "OpenStackNetConfig/"):
		return []string{netConfigFix(message) + in}
	case strings.Contains(message, "the Secret "):
		return []string{"kubectl create secret generic NAME --from-file=KEY=FILE" + in + " --dry-run=client -o yaml | kubectl apply -f -    # KEY is authorized_keys, or NodeRootPassword"}
	}
	return []string{edit}
}

func netConfigFix(message string) string {
	switch {
	case strings.Contains(message, "there is no OpenStackNetConfig"):
		return "kubectl apply -f NETCONFIG.yaml"
	case strings.Contains(message, "both OpenStackNetConfig/"):
		return "kubectl delete osnetconfig NAME"
	}
	return "kubectl edit osnetconfig"
}
