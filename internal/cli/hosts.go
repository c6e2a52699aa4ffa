package cli

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/fleet"
)

func hostsCommand() *cobra.Command {
	var (
		s      scope
		format string
		watch  bool
	)
	command := s.onMany("hosts [HOST…]", "List hosts, also those that are expected and have not appeared", "  rackwake hosts -A\n  rackwake hosts -l rack=r7 -w\n  rackwake hosts -o json", func(command *cobra.Command, names []string) error {
		if err := checkFormat(format, "wide"); err != nil {
			return err
		}
		tableOf := func(rows ...fleet.Row) [][]string { return hostTable(rows, s.everywhere, format == "wide") }
		looksAlike := func(a, b fleet.Row) bool {
			table := tableOf(a, b)
			return (format == "" || format == "wide") && slices.Equal(table[1], table[2])
		}
		shown, widths, first, headed := shownRows{}, make([]int, len(tableOf()[0])), true, false
		err := s.follow(command.Context(), func(all []*fleet.Host) (bool, error) {
			hosts, err := findEach(all, names)
			if err != nil && first {
				return false, err
			}
			// A terminal is redrawn, and a pipe gets the rows that changed.
			redraw := watch && isTerminal(command.OutOrStdout())
			if redraw {
				clear(shown)
				_, _ = fmt.Fprint(command.OutOrStdout(), clearScreen)
			}
			rows := shown.changes(hosts, looksAlike)
			if !redraw && !first && len(rows) == 0 {
				return false, nil
			}
			printed, err := printData(command, format, rows)
			if table := tableOf(rows...); !printed && len(rows) == 0 {
				_, _ = fmt.Fprintln(command.ErrOrStderr(), `There is no host here. Boot one from "rackwake iso", or look elsewhere with -A.`)
			} else if !printed && (!headed || redraw) {
				continueTable(command.OutOrStdout(), table, widths)
				headed = true
			} else if !printed {
				continueTable(command.OutOrStdout(), table[1:], widths)
			}
			first = false
			return !watch, err
		})
		if watch {
			return unlessInterrupted(command, err)
		}
		return err
	})
	command.Aliases = []string{"host"}
	command.Flags().StringVarP(&format, "output", "o", "", "`format`: wide, json or yaml")
	command.Flags().BoolVarP(&watch, "watch", "w", false, "keep showing changes")
	return command
}

// stateRemoved marks the last row of a host that has left a watched list.
const stateRemoved = "removed"

// shownRows holds the last row of each host, by namespace and ID.
type shownRows map[string]fleet.Row

// changes returns the rows of the hosts that have left, and then those that differ.
func (shown shownRows) changes(hosts []*fleet.Host, looksAlike func(a, b fleet.Row) bool) []fleet.Row {
	earlier, changed := maps.Clone(shown), []fleet.Row{}
	clear(shown)
	for _, h := range hosts {
		row := h.Row()
		key := row.Namespace + "/" + row.ID
		if shown[key] = row; !reflect.DeepEqual(row, earlier[key]) && !looksAlike(row, earlier[key]) {
			changed = append(changed, row)
		}
		delete(earlier, key)
		// An expected host gets another ID when it appears.
		if h.Machine != nil {
			delete(earlier, row.Namespace+"/"+h.Machine.Name)
		}
	}
	rows := []fleet.Row{}
	for _, key := range slices.Sorted(maps.Keys(earlier)) {
		last := earlier[key]
		rows = append(rows, fleet.Row{Namespace: last.Namespace, ID: last.ID, Name: last.Name, Serial: last.Serial, State: stateRemoved})
	}
	return append(rows, changed...)
}

func hostTable(rows []fleet.Row, namespaces, wide bool) [][]string {
	table := [][]string{{"NAMESPACE", "NAME", "STATE", "SERIAL", "CPU", "MEMORY", "DISK", "ADDRESS", "CLUSTER", "PROGRESS", "APPROVED", "ID", "INFRAENV", "MACS", "MODEL"}}
	for _, row := range rows {
		var cpus, memory, disk string
		if row.CPUs > 0 {
			cpus, memory = strconv.FormatInt(row.CPUs, 10), fmt.Sprintf("%.4g GiB", float64(row.MemoryBytes>>27)/8)
		}
		if row.Disk != "" {
			disk = row.Disk + " " + fleet.Size(row.DiskBytes)
		}
		progress := row.Stage
		if row.Percent > 0 {
			progress = fmt.Sprintf("%d%% %s", row.Percent, row.Stage)
		}
		table = append(table, []string{
			row.Namespace, row.Name, row.State, row.Serial, cpus, memory, disk, row.Address, row.Cluster, progress,
			strconv.FormatBool(row.Approved), row.ID, row.InfraEnv, strings.Join(row.MACs, ","), row.Model,
		})
	}
	for i := range table {
		if !wide {
			table[i] = table[i][:10]
		}
		if !namespaces {
			table[i] = table[i][1:]
		}
	}
	return table
}
