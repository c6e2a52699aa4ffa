package agentapi

import "sync"

// tally counts what each sender has open.
type tally struct {
	mu    sync.Mutex
	total int
	each  map[string]int
}

// enter returns the function that leaves again, or errBusy.
func (t *tally) enter(sender string, ofOne, ofAll int) (func(), error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.total >= ofAll || t.each[sender] >= ofOne {
		return nil, errBusy
	}
	if t.each == nil {
		t.each = map[string]int{}
	}
	t.total++
	t.each[sender]++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.total--
		if t.each[sender]--; t.each[sender] == 0 {
			delete(t.each, sender)
		}
	}, nil
}

func (t *tally) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total
}

func (t *tally) of(sender string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.each[sender]
}
