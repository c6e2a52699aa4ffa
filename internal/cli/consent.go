package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/usertext"
)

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

// attended reports that someone may see a question and can answer. A script that
// writes to a log still has its user's keyboard, and a pipe may be that to tee.
func attended(command *cobra.Command) bool {
	return isTerminal(command.InOrStdin()) && (isTerminal(command.ErrOrStderr()) || isPipe(command.ErrOrStderr()))
}

func isPipe(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// caution tells of a danger, and asks only on a terminal, since its command has no --yes for a script to give.
func caution(command *cobra.Command, format string, args ...any) error {
	command.PrintErrln("Warning:", usertext.Printable(fmt.Sprintf(format, args...), 1000))
	if agreed, _ := new(consent).given(command, nil, attended(command)); !agreed {
		return errors.New("nothing was changed")
	}
	return nil
}
