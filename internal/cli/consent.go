package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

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
	if !agrees(command, plan, command.OutOrStdout()) {
		return false, errDeclined
	}
	return true, nil
}

// agrees asks about lines that were written to a stream. What a script captures
// is repeated on the terminal that answers, or the command would wait unseen.
func agrees(command *cobra.Command, lines []string, shownOn io.Writer) bool {
	const question = "Go ahead? [y/N] "
	unseen := question
	if !isTerminal(shownOn) && len(lines) > 0 {
		unseen = strings.Join(lines, "\n") + "\n" + question
	}
	if !writeToKeyboard(command, unseen) {
		command.PrintErr(question)
	}
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n') // No answer is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-command.Context().Done():
		return false
	}
}

func writeToKeyboard(command *cobra.Command, text string) bool {
	terminal, ok := command.InOrStdin().(*os.File)
	if !ok || !isTerminal(terminal) {
		return false
	}
	if _, err := terminal.WriteString(text); err == nil {
		return true
	}
	// A shell opens "</dev/tty" for reading only, and macOS cannot open /dev/stdin anew.
	return slices.ContainsFunc([]string{terminal.Name(), "/dev/tty"}, func(path string) bool {
		screen, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOCTTY, 0)
		if err == nil {
			_, err = screen.WriteString(text)
			err = errors.Join(err, screen.Close())
		}
		return err == nil
	})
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
	warning := "Warning: " + usertext.Printable(fmt.Sprintf(format, args...), 1000)
	if command.PrintErrln(warning); attended(command) && !agrees(command, []string{warning}, command.ErrOrStderr()) {
		return errors.New("nothing was changed")
	}
	return nil
}
