package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/usertext"
)

var errTimedOut = errors.New("the time is up")

// journey is the stages that one host has been seen in.
type journey struct {
	stage  string
	since  time.Time
	passed []string
}

func (j *journey) enter(stage string, at time.Time) bool {
	if stage == j.stage {
		return false
	}
	if j.stage != "" {
		j.passed = append(j.passed, fmt.Sprintf("%s %s", j.stage, max(at.Sub(j.since), 0).Round(time.Second)))
	}
	j.stage, j.since = stage, at
	return true
}

func waitCommand() *cobra.Command {
	var (
		s       scope
		goal    string
		timeout time.Duration
	)
	command := s.onMany("wait HOST…", "Show hosts' progress until they are installed", "  rackwake wait node-1 node-2\n  rackwake wait -l rack=r7 --for discovered --timeout 15m", func(command *cobra.Command, names []string) error {
		reached, known := map[string]func(*fleet.Host) bool{
			"installed": func(h *fleet.Host) bool { return h.Record.Phase() == host.PhaseDone && h.Row().Percent == 100 },
			"discovered": func(h *fleet.Host) bool {
				return h.Agent != nil && h.Agent.Status.DebugInfo.State != "" && !h.Record.AwaitsDiscovery
			},
		}[goal]
		if !known {
			return usageError{fmt.Errorf("--for is %q; use installed or discovered", goal)}
		}
		hosts, err := s.pick(command.Context(), names)
		if err != nil {
			return err
		}
		journeys := map[string]*journey{}
		var waiting, failed []*fleet.Host
		judge := func(hosts []*fleet.Host) (bool, error) {
			if waiting, failed = nil, nil; len(hosts) == 0 {
				return false, fmt.Errorf("no host matches %s any more", s.selector)
			}
			for _, h := range hosts {
				if h.HasFailed() {
					failed = append(failed, h)
				} else if !reached(h) {
					waiting = append(waiting, h)
				}
			}
			showJourneys(command, hosts, journeys)
			return len(waiting) == 0, nil
		}
		// However short the time is, the hosts are judged once.
		done, err := judge(hosts)
		if !done {
			ctx, cancel := context.WithTimeout(command.Context(), timeout)
			defer cancel()
			err = s.follow(ctx, func(all []*fleet.Host) (bool, error) {
				hosts, err := findEach(all, names)
				if err != nil {
					return false, err
				}
				return judge(hosts)
			})
		}
		for _, h := range append(failed, waiting...) {
			why := h.Why()
			say(command, "%s: %s %s", h.Title(), why.Summary, usertext.Printable(strings.Join(why.Evidence, " "), 1000))
		}
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return fmt.Errorf("%w, with %s not %s; see \"rackwake why\"", errTimedOut, usertext.Count(len(waiting), "host"), goal)
		case err == nil && len(failed) > 0:
			return fmt.Errorf("%s failed", usertext.Count(len(failed), "host"))
		}
		return err
	})
	command.Flags().StringVar(&goal, "for", "installed", "`goal`: installed or discovered")
	command.Flags().DurationVar(&timeout, "timeout", time.Hour, "`time` after which to give up; with 0, it looks once")
	return command
}

// showJourneys redraws bars on a terminal, and gives a pipe one line for each change of stage.
func showJourneys(command *cobra.Command, hosts []*fleet.Host, journeys map[string]*journey) {
	live, table := isTerminal(command.OutOrStdout()), [][]string{{"NAME", "PROGRESS", "STAGE", "FOR", "EARLIER STAGES"}}
	for _, h := range hosts {
		row, at, detail := h.Row(), time.Now(), ""
		if h.Agent != nil && h.Agent.Status.Progress.StageStartTime != nil {
			at, detail = h.Agent.Status.Progress.StageStartTime.Time, h.Agent.Status.Progress.ProgressInfo
		}
		key := row.Namespace + "/" + row.ID
		j := cmp.Or(journeys[key], &journey{})
		if journeys[key] = j; j.enter(cmp.Or(row.Stage, row.State), at) && !live {
			line := fmt.Sprintf("%s: %d%% %s", h.Title(), row.Percent, j.stage)
			if len(j.passed) > 0 {
				line += " (after " + j.passed[len(j.passed)-1] + ")"
			}
			say(command, "%s", line)
		}
		table = append(table, []string{
			row.Name, fmt.Sprintf("%s %3d%%", bar(row.Percent, 100), row.Percent), j.stage + " " + usertext.Printable(detail, 30),
			time.Since(j.since).Round(time.Second).String(), strings.Join(j.passed[max(len(j.passed)-3, 0):], ", "),
		})
	}
	if live {
		_, _ = fmt.Fprint(command.OutOrStdout(), clearScreen)
		printTable(command.OutOrStdout(), table)
	}
}
