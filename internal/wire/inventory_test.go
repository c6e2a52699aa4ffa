package wire

import (
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
)

func TestAClonedInventorySharesNothing(t *testing.T) {
	var compare func(path string, a, b reflect.Value)
	compare = func(path string, a, b reflect.Value) {
		switch a.Kind() {
		case reflect.Struct:
			for i := range a.NumField() {
				compare(path+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i))
			}
		case reflect.Slice, reflect.Map, reflect.Pointer:
			if a.IsNil() || a.Kind() != reflect.Pointer && a.Len() == 0 {
				return
			}
			if a.Pointer() == b.Pointer() {
				t.Fatalf("%s is shared", path)
			}
			if a.Kind() == reflect.Slice {
				compare(path, a.Index(0), b.Index(0))
			} else if a.Kind() == reflect.Pointer {
				compare(path, a.Elem(), b.Elem())
			}
		}
	}
	err := quick.Check(func(inventory Inventory) bool {
		clone := inventory.Clone()
		compare("Inventory", reflect.ValueOf(inventory), reflect.ValueOf(clone))
		return reflect.DeepEqual(inventory, clone)
	}, &quick.Config{Rand: rand.New(rand.NewSource(1))})
	if err != nil {
		t.Error(err)
	}
}
