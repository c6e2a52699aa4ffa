package hoststore

import (
	"reflect"
	"testing"

	"sigs.k8s.io/randfill"

	"github.com/rackwake/rackwake/internal/host"
)

// scribble changes every text that a value reaches, in place.
func scribble(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if value.CanSet() {
			value.SetString("scribbled")
		}
	case reflect.Pointer:
		scribble(value.Elem())
	case reflect.Map:
		value.Clear()
	case reflect.Slice:
		for i := range value.Len() {
			scribble(value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Type().Field(i).IsExported() {
				scribble(value.Field(i))
			}
		}
	}
}

func TestChangingARecordLeavesTheNextReadersAlone(t *testing.T) {
	var record host.Record
	randfill.NewWithSeed(1).NilChance(0).NumElements(1, 2).Fill(&record)
	record.Version, record.Attempt.Phase = host.RecordVersion, host.PhaseClaimed
	text, err := record.Encode()
	if err != nil {
		t.Fatal(err)
	}
	want, err := host.DecodeRecord(text)
	if err != nil {
		t.Fatal(err)
	}
	for range 3 {
		got, err := decodeRecord(text)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v and %v, want %+v", got, err, want)
		}
		scribble(reflect.ValueOf(&got))
	}
}
