package qemu

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"sync"
)

var errOff = errors.New("QEMU has ended")

// monitor speaks QMP on QEMU's standard input and output, which unlike a socket need no short path.
type monitor struct {
	mu      sync.Mutex
	lastID  int
	out     *json.Encoder
	replies chan reply
}

type command struct {
	ID        int    `json:"id"`
	Execute   string `json:"execute"`
	Arguments any    `json:"arguments,omitempty"`
}

type reply struct {
	ID     int
	Return json.RawMessage
	Error  *struct{ Desc string }
}

func attachMonitor(cmd *exec.Cmd) (*monitor, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	m := &monitor{out: json.NewEncoder(stdin), replies: make(chan reply, 16)}
	go m.read(json.NewDecoder(stdout))
	return m, nil
}

func (m *monitor) read(in *json.Decoder) {
	defer close(m.replies)
	for {
		var r reply
		if in.Decode(&r) != nil {
			return
		}
		if r.ID != 0 { // The greeting and events have none.
			m.replies <- r
		}
	}
}

func (m *monitor) execute(ctx context.Context, name string, arguments, result any) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastID++
	if err := m.out.Encode(command{ID: m.lastID, Execute: name, Arguments: arguments}); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case r, open := <-m.replies:
			switch {
			case !open:
				return errOff
			case r.ID != m.lastID: // Its caller gave up waiting.
			case r.Error != nil:
				return errors.New(r.Error.Desc)
			case result == nil:
				return nil
			default:
				return json.Unmarshal(r.Return, result)
			}
		}
	}
}
