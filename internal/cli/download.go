package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/hub"
	"github.com/rackwake/rackwake/internal/timeline"
	"github.com/rackwake/rackwake/internal/usertext"
)

func hubNamespace() string { return cmp.Or(os.Getenv("RACKWAKE_HUB_NAMESPACE"), hub.DefaultNamespace) }

func (s *scope) hubInfo(ctx context.Context) (map[string]string, error) {
	key, info := client.ObjectKey{Namespace: hubNamespace(), Name: fleet.HubConfigMap}, &corev1.ConfigMap{}
	if err := s.api.Get(ctx, key, info); err != nil {
		return nil, fmt.Errorf("cannot read the hub's address from the ConfigMap %s; check that a hub runs here, and RACKWAKE_HUB_NAMESPACE: %w", key, err)
	}
	return info.Data, nil
}

// fetch gets one of the hub's URLs. Errors never quote it, since it is a secret.
func (s *scope) fetch(ctx context.Context, address string) (*http.Response, error) {
	info, err := s.hubInfo(ctx)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(info[fleet.HubCAKey]))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the object's status has no valid URL")
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig: &tls.Config{RootCAs: roots}, TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: 30 * time.Second,
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach the hub at %s: %w", request.URL.Host, failure.Err)
	} else if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, 500)) // The status says enough without it.
	return nil, errors.Join(fmt.Errorf("the hub answered %d: %s", response.StatusCode, usertext.Printable(string(text), 500)), response.Body.Close())
}

func (s *scope) fetchAll(ctx context.Context, address string) ([]byte, error) {
	response, err := s.fetch(ctx, address)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, 8<<20))
	return data, errors.Join(err, response.Body.Close())
}

func bar(done, total int64) string {
	const width = 24
	filled := int(min(max(width*done/max(total, 1), 0), width))
	return "[" + strings.Repeat("#", filled) + strings.Repeat(".", width-filled) + "]"
}

// progressBar draws what is written to it.
type progressBar struct {
	to          io.Writer
	done, total int64
	drawn       time.Time
}

func (p *progressBar) Write(data []byte) (int, error) {
	if p.done += int64(len(data)); time.Since(p.drawn) > 100*time.Millisecond || p.done == p.total {
		p.drawn = time.Now()
		_, _ = fmt.Fprintf(p.to, "\r%s %d of %d MiB ", bar(p.done, p.total), p.done>>20, p.total>>20)
	}
	return len(data), nil
}

func isoCommand() *cobra.Command {
	var (
		s       scope
		path    string
		onlyURL bool
	)
	command := s.command("iso [INFRAENV]", "Download an InfraEnv's discovery image", "  rackwake iso\n  rackwake iso rack-1 -o rack-1.iso\n  rackwake iso rack-1 --url", cobra.MaximumNArgs(1), func(command *cobra.Command, args []string) error {
		env, err := s.infraEnv(command.Context(), args)
		switch {
		case err != nil:
			return err
		case env.Status.ISODownloadURL == "":
			return fmt.Errorf("the InfraEnv %s has no image; see \"rackwake why infraenv/%[1]s\"", env.Name)
		case onlyURL:
			say(command, "%s", usertext.Printable(env.Status.ISODownloadURL, 500))
			return nil
		}
		response, err := s.fetch(command.Context(), env.Status.ISODownloadURL)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		progress := &progressBar{to: io.Discard, total: response.ContentLength}
		if path = cmp.Or(path, env.Name+".iso"); isTerminal(command.ErrOrStderr()) {
			progress.to = command.ErrOrStderr()
		}
		err = replaceFile(path, func(w io.Writer) error { _, err := io.Copy(w, io.TeeReader(response.Body, progress)); return err })
		if errors.Is(err, errNotPlainFile) {
			return fmt.Errorf("%s is not a plain file; write one, and copy that to a device with dd", path)
		} else if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		say(command, "Wrote %s. Whoever has it can register a machine.", path)
		return nil
	})
	command.Flags().StringVarP(&path, "output", "o", "", "`file` to write (default: INFRAENV.iso)")
	command.Flags().BoolVar(&onlyURL, "url", false, "print the URL, and download nothing")
	return command
}

// infraEnv returns the named InfraEnv, or the namespace's only one.
func (s *scope) infraEnv(ctx context.Context, args []string) (*v1beta1.InfraEnv, error) {
	var list v1beta1.InfraEnvList
	if err := s.api.List(ctx, &list, client.InNamespace(s.namespace)); err != nil {
		return nil, err
	}
	names := []string{}
	for i, env := range list.Items {
		if names = append(names, env.Name); len(args) == 0 && len(list.Items) == 1 || len(args) > 0 && args[0] == env.Name {
			return &list.Items[i], nil
		}
	}
	return nil, fmt.Errorf("name one of the InfraEnvs of the namespace %s, which are %q", s.namespace, names)
}

// record reads one of a host's two records from the hub.
func (s *scope) record(ctx context.Context, names []string, link func(v1beta1.AgentDebugInfo) string) ([]byte, error) {
	hosts, err := s.pick(ctx, names)
	if err != nil {
		return nil, err
	}
	if h := hosts[0]; h.Agent == nil || link(h.Agent.Status.DebugInfo) == "" {
		return nil, fmt.Errorf("%s has none yet: a timeline starts when a host registers, and its log comes after a failure or before a reboot", h.Title())
	}
	return s.fetchAll(ctx, link(hosts[0].Agent.Status.DebugInfo))
}

func logsCommand() *cobra.Command {
	var s scope
	return s.onHosts("logs HOST", "Print the log that a host last uploaded", "  rackwake logs node-1", cobra.ExactArgs(1), func(command *cobra.Command, names []string) error {
		text, err := s.record(command.Context(), names, func(info v1beta1.AgentDebugInfo) string { return info.LogsURL })
		for line := range strings.Lines(string(text)) {
			say(command, "%s", usertext.Printable(line, len(line)))
		}
		return err
	})
}

func eventsCommand() *cobra.Command {
	var (
		s      scope
		format string
	)
	command := s.onHosts("events HOST", "Print a host's timeline", "  rackwake events node-1", cobra.ExactArgs(1), func(command *cobra.Command, names []string) error {
		if err := checkFormat(format); err != nil {
			return err
		}
		var entries []timeline.Entry
		text, err := s.record(command.Context(), names, func(info v1beta1.AgentDebugInfo) string { return info.EventsURL })
		if err = cmp.Or(err, json.Unmarshal(text, &entries)); err != nil {
			return err
		}
		if printed, err := printData(command, format, entries); printed {
			return err
		}
		rows := [][]string{{"TIME", "SEVERITY", "EVENT", "MESSAGE"}}
		for _, entry := range entries {
			rows = append(rows, []string{entry.Time.Local().Format(time.DateTime), entry.Severity, entry.Name, entry.Message})
		}
		printTable(command.OutOrStdout(), rows)
		return nil
	})
	command.Flags().StringVarP(&format, "output", "o", "", "`format`: json or yaml")
	return command
}
