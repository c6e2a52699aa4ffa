package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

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
func printTable(w io.Writer, rows [][]string) {
	widths := make([]int, len(rows[0]))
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

// consent holds the flags of a command that can destroy data.
type consent struct{ yes, dryRun bool }

func (c *consent) addFlags(command *cobra.Command) {
	command.Flags().BoolVarP(&c.yes, "yes", "y", false, "go ahead without asking")
	command.Flags().BoolVar(&c.dryRun, "dry-run", false, "show what would happen, and change nothing")
}

var errDeclined = errors.New("nothing was changed; answer yes, or give --yes")

// given shows a plan, and reports whether to carry it out.
func (c *consent) given(command *cobra.Command, plan []string, ask bool) (bool, error) {
	for _, line := range plan {
		say(command, "%s", line)
	}
	if c.dryRun {
		say(command, "This was a dry run; nothing was changed.")
	}
	if c.dryRun || c.yes || !ask {
		return !c.dryRun, nil
	}
	_, _ = fmt.Fprint(command.ErrOrStderr(), "Go ahead? [y/N] ")
	answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n') // No answer is a no.
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return false, errDeclined
	}
	return true, nil
}

func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	for _, command := range commands {
		parent.Example += command.Example + "\n"
	}
	parent.AddCommand(commands...)
	return parent
}
