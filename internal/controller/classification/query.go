package classification

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
)

const (
	// timeLimit is per host. A real query takes microseconds.
	timeLimit = time.Second
	// A query that keeps running out of time is not run again until it is edited, or a fleet would take hours.
	maxTimeouts = 3
)

var errTimeout = fmt.Errorf("it ran for over %s", timeLimit)

// query is a compiled spec.query.
type query struct {
	text     string
	code     *gojq.Code
	invalid  error
	timeouts atomic.Int32
	// failure is the first error that it met.
	failure atomic.Pointer[error]
}

func compile(text string) *query {
	q := &query{text: text}
	parsed, err := gojq.Parse(text)
	if err == nil {
		q.code, err = gojq.Compile(parsed)
	}
	if err != nil {
		q.invalid = fmt.Errorf("it is not valid jq: %w", err)
		q.failure.Store(&q.invalid)
	}
	return q
}

func (q *query) matches(ctx context.Context, inventory *v1beta1.HostInventory) (bool, error) {
	matched, err := q.run(ctx, inventory)
	if err != nil {
		q.failure.CompareAndSwap(nil, &err)
	}
	return matched, err
}

func (q *query) run(ctx context.Context, inventory *v1beta1.HostInventory) (bool, error) {
	if q.invalid != nil {
		return false, q.invalid
	}
	if q.timeouts.Load() >= maxTimeouts {
		return false, errTimeout
	}
	var input any
	text, err := json.Marshal(inventory)
	if err = errors.Join(err, json.Unmarshal(text, &input)); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var results []any
	for iterator := q.code.RunWithContext(ctx, input); len(results) < 2; {
		result, more := iterator.Next()
		if !more {
			break
		}
		if err, failed := result.(error); errors.Is(err, context.DeadlineExceeded) {
			q.timeouts.Add(1)
			return false, errTimeout
		} else if failed {
			return false, err
		}
		results = append(results, result)
	}
	if q.timeouts.Store(0); len(results) != 1 {
		return false, errors.New("it gave no result, or several, and must give one")
	}
	matched, _ := results[0].(bool)
	return matched, nil
}

func labelOf(c *v1beta1.AgentClassification) string {
	return v1beta1.ClassificationLabelPrefix + c.Spec.LabelKey
}

func errorValue(c *v1beta1.AgentClassification) string {
	value := v1beta1.QueryErrorPrefix + c.Spec.LabelValue
	return strings.TrimRight(value[:min(len(value), 63)], "-_.")
}

// holds reports whether an Agent's label is this classification's, in either form.
func holds(labels map[string]string, c *v1beta1.AgentClassification) bool {
	value, set := labels[labelOf(c)]
	return set && (value == c.Spec.LabelValue || value == errorValue(c))
}
