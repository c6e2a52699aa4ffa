package sim

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// hubFields are those that the hub adds to an Agent's status.inventory. No host reports them.
var hubFields = []string{"reportTime", "smart", "ioPerf", "installationEligibility"}

var truthOf = map[string]bool{"true": true, "yes": true, "y": true, "on": true, "false": false, "no": false, "n": false, "off": false}

// filler copies a parsed document into a struct. The field's type decides what a scalar means, and its quotes do not.
type filler struct{ warnings []string }

func (f *filler) fill(target reflect.Value, value any, path string) error {
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	switch kind := target.Kind(); {
	case value == nil:
		return nil
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return f.fill(target.Elem(), value, path)
	case kind == reflect.Struct && isMap:
		return f.fillStruct(target, fields, path)
	case kind == reflect.Struct:
		return fmt.Errorf("%s must have fields of its own; check its indentation", path)
	case kind == reflect.Slice && isList:
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			if err := f.fill(target.Index(i), item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
		return nil
	case kind == reflect.Slice:
		return fmt.Errorf("%s must be a list; put it in [ and ]", path)
	case isMap || isList:
		return fmt.Errorf("%s must be a single value", path)
	}
	return fillScalar(target, strings.TrimSpace(fmt.Sprint(value)), path)
}

func (f *filler) fillStruct(target reflect.Value, fields map[string]any, path string) error {
	known := reflect.VisibleFields(target.Type())
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		keyPath := strings.TrimPrefix(path+"."+key, ".")
		at := slices.IndexFunc(known, func(field reflect.StructField) bool {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return strings.EqualFold(name, key)
		})
		if at >= 0 {
			if err := f.fill(target.Field(at), fields[key], keyPath); err != nil {
				return err
			}
		} else if !slices.Contains(hubFields, key) {
			f.warnings = append(f.warnings, fmt.Sprintf("%.120q is not a field of an inventory", keyPath))
		}
	}
	return nil
}

func fillScalar(target reflect.Value, text, path string) error {
	switch {
	case target.Kind() == reflect.String:
		target.SetString(text)
	case target.Kind() == reflect.Bool:
		truth, known := truthOf[strings.ToLower(text)]
		if !known {
			return fmt.Errorf("%s is %.64q; use true or false", path, text)
		}
		target.SetBool(truth)
	default:
		// As a float, so that 4e9 is read. Up to 2^53 that is exact.
		number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		if err != nil || number != math.Trunc(number) || math.Abs(number) >= 1<<53 {
			return fmt.Errorf("%s is %.64q; use a whole decimal number with no unit", path, text)
		}
		target.SetInt(int64(number))
	}
	return nil
}
