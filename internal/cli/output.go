package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"github.com/rackwake/rackwake/internal/usertext"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func colourful(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// colourOf gives the words that sum something up their colour.
func colourOf(word string) string {
	switch {
	case word == "ok" || word == "installed" || word == "added-to-existing-cluster":
		return "32"
	case word == "failed" || word == "refused" || word == "error" || strings.HasPrefix(word, "disconnected"):
		return "31"
	case word == "warning" || strings.HasPrefix(word, "insufficient") || strings.HasSuffix(word, "user-action"):
		return "33"
	}
	return ""
}

// printTable aligns rows, the first of which is the header. Cells may come from hosts, so they are made printable.
func printTable(w io.Writer, rows [][]string) { continueTable(w, rows, make([]int, len(rows[0]))) }

// continueTable keeps columns at least as wide as they were, and notes where they grew.
func continueTable(w io.Writer, rows [][]string, widths []int) {
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(usertext.Printable(row[i], 1000), "-")
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	var out strings.Builder
	colour := colourful(w)
	for _, row := range rows {
		for i, cell := range row {
			if code := colourOf(cell); code != "" && colour {
				out.WriteString("\x1b[" + code + "m" + cell + "\x1b[0m")
			} else {
				out.WriteString(cell)
			}
			if i < len(row)-1 {
				out.WriteString(strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell)+3))
			}
		}
		out.WriteByte('\n')
	}
	_, _ = io.WriteString(w, out.String()) // There is nobody to tell.
}

// say prints for a person. There is nobody to tell if that fails.
func say(command *cobra.Command, format string, args ...any) {
	_, _ = fmt.Fprintf(command.OutOrStdout(), format+"\n", args...)
}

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
