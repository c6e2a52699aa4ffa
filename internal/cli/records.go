package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/timeline"
	"github.com/rackwake/rackwake/internal/usertext"
)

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
