package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
)

const clearScreen = "\x1b[H\x1b[2J"

// printData prints JSON or YAML, and reports whether the format is one of those.
func printData[T any](command *cobra.Command, format string, value T) (bool, error) {
	text, err := json.MarshalIndent(value, "", "  ")
	switch {
	case format == "yaml" && err == nil:
		text, err = yaml.JSONToYAML(text)
	case format != "json":
		return false, err
	}
	say(command, "%s", strings.TrimSuffix(string(text), "\n"))
	return true, err
}

func checkFormat(format string, more ...string) error {
	if allowed := append(more, "json", "yaml"); format != "" && !slices.Contains(allowed, format) {
		return usageError{fmt.Errorf("--output is %q; use %s", format, strings.Join(allowed, ", "))}
	}
	return nil
}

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
		shown, first, headed := shownRows{}, true, false
		return unlessInterrupted(command, s.follow(command.Context(), names, func(hosts []*fleet.Host) (bool, error) {
			// A terminal is redrawn, and a pipe gets the rows that changed.
			redraw := watch && isTerminal(command.OutOrStdout())
			if redraw {
				clear(shown)
				_, _ = fmt.Fprint(command.OutOrStdout(), clearScreen)
			}
			rows := shown.changes(hosts)
			if !redraw && !first && len(rows) == 0 {
				return false, nil
			}
			printed, err := printData(command, format, rows)
			if table := hostTable(rows, s.everywhere, format == "wide"); !printed && len(rows) == 0 {
				_, _ = fmt.Fprintln(command.ErrOrStderr(), `There is no host here. Boot one from "rackwake iso", or look elsewhere with -A.`)
			} else if !printed && (!headed || redraw) {
				printTable(command.OutOrStdout(), table)
				headed = true
			} else if !printed {
				printTable(command.OutOrStdout(), table[1:])
			}
			first = false
			return !watch, err
		}))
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
func (shown shownRows) changes(hosts []*fleet.Host) []fleet.Row {
	earlier, changed := maps.Clone(shown), []fleet.Row{}
	clear(shown)
	for _, h := range hosts {
		row := h.Row()
		key := row.Namespace + "/" + row.ID
		if shown[key] = row; !reflect.DeepEqual(row, earlier[key]) {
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

// follow shows the hosts, and again after each change, until that reports the end.
func (s *scope) follow(ctx context.Context, names []string, show func([]*fleet.Host) (done bool, err error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := make(chan struct{}, 1)
	for watching := false; ; watching = true {
		began := time.Now()
		hosts, err := s.list(ctx)
		if err != nil && !s.answered {
			return cmp.Or(ctx.Err(), err)
		}
		if s.readFailed(ctx, err) {
			began = time.Now() // The time until a failure says nothing of the fleet's size.
		} else if hosts, err = findEach(hosts, names); err != nil {
			return err
		} else if done, err := show(hosts); done || err != nil {
			return err
		}
		if !watching {
			go s.watch(ctx, v1beta1.GroupVersion.WithKind("AgentList"), changed)
			go s.watch(ctx, metal3.GroupVersion.WithKind("BareMetalHostList"), changed)
		}
		// A large fleet is listed less often, so that watching it costs the server little.
		time.Sleep(max(200*time.Millisecond, 4*time.Since(began)))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-time.After(max(5*time.Second, 20*time.Since(began))): // Durations on show keep counting.
		}
	}
}

// watch signals each change, and each new start of the watch, since that may have missed one.
func (s *scope) watch(ctx context.Context, kind schema.GroupVersionKind, changed chan<- struct{}) {
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	for ctx.Err() == nil {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		if events, err := s.api.Watch(ctx, list, client.InNamespace(s.namespace)); err == nil {
			for range events.ResultChan() {
				signal()
			}
		}
		signal()
		time.Sleep(2 * time.Second)
	}
}
