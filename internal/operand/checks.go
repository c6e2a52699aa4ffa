package operand

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

// quantityForm bounds the exponent, since the parser's time grows with it.
var quantityForm = regexp.MustCompile(`^\+?[0-9.]{1,32}([a-zA-Z]{0,2}|[eE][-+]?[0-9]{1,2})$`)

func (f *folder) checkQuantity(path string, text hcov1.Quantity) {
	if text == "" {
		return
	}
	if quantityForm.MatchString(string(text)) {
		if _, err := resource.ParseQuantity(string(text)); err == nil {
			return
		}
	}
	f.refuse(path, "%.80q is not a quantity such as 64Mi or 500m", text)
}

func (f *folder) checkResources(path string, resources *hcov1.Resources) {
	for name, amounts := range map[string]map[string]hcov1.Quantity{"limits": valueOf(resources).Limits, "requests": valueOf(resources).Requests} {
		for key, amount := range amounts {
			f.checkQuantity(path+"."+name+"."+key, cmp.Or(amount, " "))
		}
	}
}

// duration gives text its default and its canonical form, and returns zero if it is bad.
func (f *folder) duration(path string, text *string, fallback, least time.Duration) time.Duration {
	value, err := time.ParseDuration(cmp.Or(*text, fallback.String()))
	switch {
	case err != nil:
		f.refuse(path, "%.80q is not a duration such as 48h or 1m30s", *text)
	case value < least:
		f.refuse(path, "%s is below the least allowed, %s", value, least)
	default:
		*text = value.String()
		return value
	}
	return 0
}

// checkCount holds a number to what the operands' 32-bit fields take.
func (f *folder) checkCount(path string, value *int64, least int64) {
	if value != nil && (*value < least || *value > math.MaxInt32) {
		f.refuse(path, "%d is not from %d to %d", *value, least, math.MaxInt32)
	}
}

func (f *folder) checkChoice(path, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		f.refuse(path, "%.80q is not one of %s", value, strings.Join(choices, ", "))
	}
}

func (f *folder) checkNamespace(path, name string) {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		f.refuse(path, "%.80q cannot be the name of a namespace", name)
	}
}

func (f *folder) checkSelector(path string, selector *metav1.LabelSelector) {
	f.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, field.NewPath(path)))
}

func (f *folder) add(problems field.ErrorList) {
	for _, problem := range problems {
		f.problems = append(f.problems, problem.Error())
	}
}

// placement returns nil for one that chooses nothing.
func (f *folder) placement(p *hcov1.Placement, path string) *hcov1.Placement {
	if p == nil || len(p.NodeSelector)+len(p.Tolerations) == 0 && p.Affinity == nil {
		return nil
	}
	f.add(metavalidation.ValidateLabels(p.NodeSelector, field.NewPath(path, "nodeSelector")))
	if p.Affinity != nil {
		if err := decodeStrictly(p.Affinity.Raw, &corev1.Affinity{}); err != nil {
			f.refuse(path+".affinity", "%v", err)
		}
	}
	return p
}

func decodeStrictly[T any](data []byte, into *T) error {
	unknown, err := strictjson.UnmarshalStrict(data, into)
	return errors.Join(append(unknown, err)...)
}
