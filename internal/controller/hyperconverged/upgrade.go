package hyperconverged

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/operand"
)

func (p *pass) recordVersion() {
	p.Object.Status.Versions = []hcov1.Version{{Name: hcov1.OperatorVersionName, Version: p.Settings.Version}}
}

func (p *pass) beginUpgrade() {
	versions := p.Object.Status.Versions
	if i := slices.IndexFunc(versions, func(v hcov1.Version) bool { return v.Name == hcov1.OperatorVersionName }); i < 0 {
		p.recordVersion()
	} else if versions[i].Version != p.Settings.Version {
		p.findings.UpgradingTo = p.Settings.Version
	}
}

const heldPrefix = "held-for-"

func isHeld(live *unstructured.Unstructured) bool {
	return live != nil && strings.HasPrefix(live.GetAnnotations()[hcov1.WantedAnnotation], heldPrefix)
}

// holdNetworkDuringUpgrade leaves the pod network as it is while its operator is being replaced.
func (p *pass) holdNetworkDuringUpgrade(s *step) {
	if p.findings.UpgradingTo == "" || s.Kind != operand.NetworkAddons || s.Live == nil {
		return
	}
	spec, _, _ := unstructured.NestedMap(s.Live.Object, "spec")
	if _, chosen := p.Object.Annotations[hcov1.OVSAnnotation]; !chosen {
		metav1.SetMetaDataAnnotation(&p.Object.ObjectMeta, hcov1.OVSAnnotation, strconv.FormatBool(spec["ovs"] != nil))
	}
	if spec != nil {
		s.Object.Object["spec"] = spec
	}
	// Neither this write nor the one after the upgrade undoes an edit.
	annotations := s.Object.GetAnnotations()
	annotations[hcov1.WantedAnnotation] = heldPrefix + p.findings.UpgradingTo
	s.Object.SetAnnotations(annotations)
}

func (p *pass) endUpgrade(steps []step) {
	behind := slices.ContainsFunc(steps, func(s step) bool {
		expected := p.Settings.Expected[s.Kind]
		return expected != "" && operand.ReportedVersion(s.Kind, s.Live) != expected
	})
	if p.findings.UpgradingTo == "" || len(p.findings.Complaints) > 0 || behind {
		return
	}
	p.recordVersion()
	p.findings.UpgradingTo = ""
	p.raise(corev1.EventTypeNormal, "UpgradeHCO", nil, "Upgraded to version "+p.Settings.Version)
}
