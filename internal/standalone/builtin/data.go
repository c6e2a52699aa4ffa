package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var dataPath = field.NewPath("data")

var secrets = &kind{
	version: corev1.SchemeGroupVersion, plural: "secrets", namespaced: true,
	object: &corev1.Secret{}, list: &corev1.SecretList{},
	columns: []string{"Type", "Data"},
	cells: func(obj object) []string {
		s := obj.(*corev1.Secret)
		return []string{string(s.Type), strconv.Itoa(len(s.Data))}
	},
	fields:   func(obj object) fields.Set { return fields.Set{"type": string(obj.(*corev1.Secret).Type)} },
	prepare:  prepareSecret,
	validate: validateSecret,
}

var configMaps = &kind{
	version: corev1.SchemeGroupVersion, plural: "configmaps", shortNames: []string{"cm"}, namespaced: true,
	object: &corev1.ConfigMap{}, list: &corev1.ConfigMapList{},
	columns: []string{"Data"},
	cells: func(obj object) []string {
		c := obj.(*corev1.ConfigMap)
		return []string{strconv.Itoa(len(c.Data) + len(c.BinaryData))}
	},
	validate: validateConfigMap,
}

func prepareSecret(_ context.Context, obj, _ object) {
	s := obj.(*corev1.Secret)
	if s.Type == "" {
		s.Type = corev1.SecretTypeOpaque
	}
	for key, value := range s.StringData {
		if s.Data == nil {
			s.Data = map[string][]byte{}
		}
		s.Data[key] = []byte(value)
	}
	s.StringData = nil
}

func validateSecret(obj, old object) field.ErrorList {
	s := obj.(*corev1.Secret)
	size, errs := measure(s.Data, dataPath)
	errs = append(errs, checkSize(size)...)
	errs = append(errs, checkSecretType(s)...)
	if was, ok := old.(*corev1.Secret); ok {
		errs = append(errs, apivalidation.ValidateImmutableField(s.Type, was.Type, field.NewPath("type"))...)
		errs = append(errs, checkFrozen(was.Immutable, s.Immutable, equality.Semantic.DeepEqual(s.Data, was.Data))...)
	}
	return errs
}

func checkSecretType(s *corev1.Secret) (errs field.ErrorList) {
	require := func(key string, isJSON bool) {
		value, ok := s.Data[key]
		if !ok {
			errs = append(errs, field.Required(dataPath.Key(key), "a Secret of type "+string(s.Type)+" needs it"))
		} else if isJSON && json.Unmarshal(value, new(map[string]json.RawMessage)) != nil {
			errs = append(errs, field.Invalid(dataPath.Key(key), field.OmitValueType{}, "must be a JSON object"))
		}
	}
	switch s.Type {
	case corev1.SecretTypeDockerConfigJson:
		require(corev1.DockerConfigJsonKey, true)
	case corev1.SecretTypeDockercfg:
		require(corev1.DockerConfigKey, true)
	case corev1.SecretTypeTLS:
		require(corev1.TLSCertKey, false)
		require(corev1.TLSPrivateKeyKey, false)
	case corev1.SecretTypeSSHAuth:
		require(corev1.SSHAuthPrivateKey, false)
	case corev1.SecretTypeBasicAuth:
		if _, ok := s.Data[corev1.BasicAuthPasswordKey]; !ok {
			require(corev1.BasicAuthUsernameKey, false)
		}
	}
	return errs
}

func validateConfigMap(obj, old object) field.ErrorList {
	c := obj.(*corev1.ConfigMap)
	textSize, errs := measure(c.Data, dataPath)
	binarySize, binaryErrs := measure(c.BinaryData, field.NewPath("binaryData"))
	errs = append(append(errs, binaryErrs...), checkSize(textSize+binarySize)...)
	for key := range c.BinaryData {
		if _, both := c.Data[key]; both {
			errs = append(errs, field.Invalid(dataPath.Key(key), key, "the key is also in binaryData"))
		}
	}
	if was, ok := old.(*corev1.ConfigMap); ok {
		same := equality.Semantic.DeepEqual(c.Data, was.Data) && equality.Semantic.DeepEqual(c.BinaryData, was.BinaryData)
		errs = append(errs, checkFrozen(was.Immutable, c.Immutable, same)...)
	}
	return errs
}

// measure checks the keys and adds up the values' sizes.
func measure[V string | []byte](data map[string]V, path *field.Path) (size int, errs field.ErrorList) {
	for key, value := range data {
		for _, problem := range validation.IsConfigMapKey(key) {
			errs = append(errs, field.Invalid(path.Key(key), key, problem))
		}
		size += len(value)
	}
	return size, errs
}

func checkSize(size int) field.ErrorList {
	if size <= corev1.MaxSecretSize {
		return nil
	}
	err := field.TooLong(dataPath, "", corev1.MaxSecretSize)
	err.Detail += fmt.Sprintf(", and is %d", size)
	return field.ErrorList{err}
}

func checkFrozen(was, is *bool, sameData bool) (errs field.ErrorList) {
	const remedy = "the object is immutable; delete it and create it again"
	if !ptr.Deref(was, false) {
		return nil
	}
	if !ptr.Deref(is, false) {
		errs = append(errs, field.Forbidden(field.NewPath("immutable"), remedy))
	}
	if !sameData {
		errs = append(errs, field.Forbidden(dataPath, remedy))
	}
	return errs
}
