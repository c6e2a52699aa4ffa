package builtin

import (
	"cmp"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/registry/rest"
)

var events = &kind{
	version: corev1.SchemeGroupVersion, plural: "events", shortNames: []string{"ev"}, namespaced: true,
	object: &corev1.Event{}, list: &corev1.EventList{},
	validName:  anyPathSegment,
	ttlSeconds: 3600,
	columns:    []string{"Type", "Reason", "Object", "Message"},
	cells: func(obj object) []string {
		e := obj.(*corev1.Event)
		return []string{e.Type, e.Reason, strings.ToLower(e.InvolvedObject.Kind) + "/" + e.InvolvedObject.Name, e.Message}
	},
	fields: func(obj object) fields.Set {
		e := obj.(*corev1.Event)
		return fields.Set{
			"involvedObject.apiVersion":      e.InvolvedObject.APIVersion,
			"involvedObject.kind":            e.InvolvedObject.Kind,
			"involvedObject.namespace":       e.InvolvedObject.Namespace,
			"involvedObject.name":            e.InvolvedObject.Name,
			"involvedObject.uid":             string(e.InvolvedObject.UID),
			"involvedObject.resourceVersion": e.InvolvedObject.ResourceVersion,
			"involvedObject.fieldPath":       e.InvolvedObject.FieldPath,
			"reason":                         e.Reason,
			"reportingComponent":             e.ReportingController,
			"source":                         cmp.Or(e.Source.Component, e.ReportingController),
			"type":                           e.Type,
		}
	},
}

var eventFieldsInCore = strings.NewReplacer("regarding.", "involvedObject.", "reportingController", "reportingComponent")

// addEventView serves events.k8s.io from the core store, with the core type as its internal version.
func (g *group) addEventView(core rest.Storage) error {
	g.scheme.AddKnownTypes(g.version, &eventsv1.Event{}, &eventsv1.EventList{})
	g.scheme.AddKnownTypes(g.internal(), events.object, events.list)
	g.codecs = serializer.NewCodecFactory(g.scheme)
	g.storage[events.plural] = sharedStore{core.(*store)}
	return errors.Join(
		addConversion(g.scheme, eventToCore),
		addConversion(g.scheme, eventFromCore),
		addConversion(g.scheme, eventListFromCore),
		g.scheme.AddFieldLabelConversionFunc(g.version.WithKind(events.name()), func(label, value string) (string, string, error) {
			return events.selectableField(eventFieldsInCore.Replace(label), value)
		}),
	)
}

// sharedStore is a store that another group owns.
type sharedStore struct{ *store }

func (sharedStore) Destroy() {}

// StorageVersion is left to the owning group, whose scheme knows the stored type.
func (sharedStore) StorageVersion() runtime.GroupVersioner { return nil }

func addConversion[A, B any](scheme *runtime.Scheme, convert func(*A) B) error {
	return scheme.AddConversionFunc((*A)(nil), (*B)(nil), func(in, out any, _ conversion.Scope) error {
		*out.(*B) = convert(in.(*A))
		return nil
	})
}

func eventToCore(e *eventsv1.Event) corev1.Event {
	out := corev1.Event{
		ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Type: e.Type, Action: e.Action, Reason: e.Reason, Message: e.Note,
		InvolvedObject: e.Regarding, Related: e.Related,
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		Source: e.DeprecatedSource, Count: e.DeprecatedCount,
		FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp,
	}
	if e.Series != nil {
		out.Series = &corev1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return out
}

func eventFromCore(e *corev1.Event) eventsv1.Event {
	out := eventsv1.Event{
		ObjectMeta: e.ObjectMeta, EventTime: e.EventTime, Type: e.Type, Action: e.Action, Reason: e.Reason, Note: e.Message,
		Regarding: e.InvolvedObject, Related: e.Related,
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		DeprecatedSource: e.Source, DeprecatedCount: e.Count,
		DeprecatedFirstTimestamp: e.FirstTimestamp, DeprecatedLastTimestamp: e.LastTimestamp,
	}
	if e.Series != nil {
		out.Series = &eventsv1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return out
}

func eventListFromCore(list *corev1.EventList) eventsv1.EventList {
	out := eventsv1.EventList{ListMeta: list.ListMeta, Items: make([]eventsv1.Event, len(list.Items))}
	for i := range list.Items {
		out.Items[i] = eventFromCore(&list.Items[i])
	}
	return out
}
