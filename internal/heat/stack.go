package heat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const maxReplyBytes = 256 << 20

// Bundle is a template with every file that it needs.
type Bundle struct {
	Template string `json:"template"`
	// Files are by the names that templates use for them.
	Files map[string]string `json:"files"`
	// Environments name some of Files. Later ones win.
	Environments []string `json:"environment_files"`
}

// Stack is one that is complete.
type Stack struct {
	// Outputs are JSON values by name.
	Outputs map[string]json.RawMessage
	server  *Server
	path    string
}

type stackReply struct {
	Stack struct {
		ID      string `json:"id"`
		Status  string `json:"stack_status"`
		Reason  string `json:"stack_status_reason"`
		Outputs []struct {
			Key   string          `json:"output_key"`
			Value json.RawMessage `json:"output_value"`
			Error string          `json:"output_error"`
		} `json:"outputs"`
	} `json:"stack"`
}

// Create makes a stack, and waits until it is complete and every output has a value.
func (s *Server) Create(ctx context.Context, name string, bundle Bundle) (*Stack, error) {
	body, err := json.Marshal(struct {
		Bundle
		Name       string `json:"stack_name"`
		NoRollback bool   `json:"disable_rollback"`
	}{bundle, name, true})
	if err != nil {
		return nil, err
	}
	if len(body) > maxRequestBytes {
		return nil, fmt.Errorf("the templates and their files come to more than %d MiB", maxRequestBytes>>20)
	}
	var reply stackReply
	if err := s.call(ctx, http.MethodPost, "/stacks", body, &reply); err != nil {
		return nil, fmt.Errorf("the stack was refused by Heat: %w", err)
	}
	stack := &Stack{server: s, path: "/stacks/" + url.PathEscape(name) + "/" + url.PathEscape(reply.Stack.ID), Outputs: map[string]json.RawMessage{}}
	// Each question takes Heat's one thread from the stack, so they grow rarer.
	for wait := 100 * time.Millisecond; reply.Stack.Status != "CREATE_COMPLETE"; wait = min(wait*5/4, 2*time.Second) {
		if err := s.pause(ctx, wait); err != nil {
			return nil, err
		}
		if err := s.call(ctx, http.MethodGet, stack.path+"?resolve_outputs=false", nil, &reply); err != nil {
			return nil, fmt.Errorf("cannot follow the stack: %w", err)
		}
		if reply.Stack.Status == "CREATE_FAILED" {
			return nil, fmt.Errorf("the stack failed: %s", reply.Stack.Reason)
		}
	}
	if err := s.call(ctx, http.MethodGet, stack.path, nil, &reply); err != nil {
		return nil, fmt.Errorf("cannot read the stack's outputs: %w", err)
	}
	for _, output := range reply.Stack.Outputs {
		// A broken output leaves the stack complete.
		if output.Error != "" {
			return nil, fmt.Errorf("the stack's output %s failed: %s", output.Key, output.Error)
		}
		stack.Outputs[output.Key] = output.Value
	}
	return stack, nil
}

// CountResources returns how many resources have this name, at any depth.
func (s *Stack) CountResources(ctx context.Context, name string) (int, error) {
	var reply struct {
		Resources []struct{} `json:"resources"`
	}
	err := s.server.call(ctx, http.MethodGet, s.path+"/resources?nested_depth=10&name="+url.QueryEscape(name), nil, &reply)
	return len(reply.Resources), err
}

// SoftwareConfig returns the JSON value of a software configuration.
func (s *Stack) SoftwareConfig(ctx context.Context, id string) (json.RawMessage, error) {
	var reply struct {
		Found struct {
			Config json.RawMessage `json:"config"`
		} `json:"software_config"`
	}
	err := s.server.call(ctx, http.MethodGet, "/software_configs/"+url.PathEscape(id), nil, &reply)
	return reply.Found.Config, err
}

func (s *Server) call(ctx context.Context, method, path string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "X-Auth-User": {"admin"}, "X-Auth-Key": {"unused"}}
	response, err := s.client.Do(request)
	if err != nil {
		// If Heat has died, its last words say more than the broken connection.
		return cmp.Or(s.pause(ctx, 50*time.Millisecond), err)
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode < http.StatusMultipleChoices {
		return decoder.Decode(reply)
	}
	var fault struct {
		Error struct{ Type, Message string }
	}
	if decoder.Decode(&fault) != nil || fault.Error.Message == "" {
		return fmt.Errorf("the answer was %s", response.Status)
	}
	return fmt.Errorf("%s: %s", fault.Error.Type, fault.Error.Message)
}
