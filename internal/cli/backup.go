package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/internal/backup"
	"github.com/rackwake/rackwake/internal/usertext"
)

func backupCommand() *cobra.Command {
	var w wholeHub
	const example = "  rackwake backup hub.backup\n  rackwake backup - | gpg --encrypt --recipient ops@example.com >hub.backup.gpg"
	return w.command("backup FILE", "Write every object and key of a running hub to one file", example, cobra.ExactArgs(1), func(command *cobra.Command, args []string) error {
		path, out := args[0], command.OutOrStdout()
		if path == "-" && isTerminal(out) {
			return usageError{errors.New("a backup is not text; name a file, or send it into a pipe")}
		}
		taken, err := backup.Take(command.Context(), w.api, w.namespace)
		if err != nil {
			return err
		}
		if path == "-" {
			return taken.Write(out)
		}
		if err := replaceFile(path, taken.Write); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		say(command, "Wrote %s: %s.\nIt holds keys and passwords in the clear.", path, tally(taken.Objects))
		return nil
	})
}

func restoreCommand() *cobra.Command {
	var (
		w     wholeHub
		leave consent
	)
	command := w.command("restore FILE", "Give a running hub the objects and keys of a backup", "  rackwake restore hub.backup --dry-run", cobra.ExactArgs(1), func(command *cobra.Command, args []string) error {
		saved, err := readBackup(command, args[0])
		if err != nil {
			return fmt.Errorf("cannot use the backup %s: %w", args[0], err)
		}
		plan, err := backup.Plan(command.Context(), w.api, saved, w.namespace)
		if err != nil {
			return err
		}
		lines := []string{
			fmt.Sprintf("The backup is from %s, by Rackwake %s.", saved.Header.Taken.Format(time.RFC3339), saved.Header.Release),
			"To restore: " + tally(plan.Missing) + ".", "Already there, and left as they are: " + tally(plan.Present) + ".",
		}
		if len(plan.Keys) > 0 {
			lines = append(lines, fmt.Sprintf(`This brings back %s, and what that signed is accepted: %s. If you have retired one since, run "rackwake keys retire" again.`,
				usertext.Count(len(plan.Keys), "key"), strings.Join(plan.Keys, ", ")))
		}
		if plan.NewSigner != "" {
			lines = append(lines, fmt.Sprintf("The key %s then signs, in place of %s.", plan.NewSigner, plan.OldSigner))
		}
		for _, env := range plan.Unused {
			lines = append(lines, fmt.Sprintf("This hub's %s has no hosts. It gives way to the backup's, whose URLs work again.", env))
		}
		if plan.NewURLs {
			lines = append(lines, "The backup's key does not sign here, so its images get new URLs, and machines that wait in discovery under a BMC are rebooted.")
		}
		lines = slices.Concat(lines, plan.Warnings, plan.Cautions)
		for i := range lines {
			lines[i] = usertext.Printable(lines[i], 2000)
		}
		// Any fleet with a spare that is off has a caution, so it must not fail a restore that nobody attends.
		ask := len(plan.Warnings) > 0 || len(plan.Cautions) > 0 && attended(command)
		if given, err := leave.given(command, lines, ask); !given {
			return err
		}
		if err := plan.Apply(command.Context()); err != nil {
			return fmt.Errorf("%w; run the same command again to go on", err)
		}
		if late := plan.Overtaken; len(late) > 0 {
			command.PrintErrf("Warning: this did not restore %s, such as the %s, since something else made that meanwhile.\n", usertext.Count(len(late), "object"), late[0])
		}
		say(command, "Restored %s.", usertext.Count(len(plan.Missing)-len(plan.Overtaken), "object"))
		return nil
	})
	leave.addFlags(command)
	return command
}

func readBackup(command *cobra.Command, path string) (*backup.Backup, error) {
	if path == "-" {
		return backup.Read(command.InOrStdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.New(`it is a directory; name a file that "rackwake backup" wrote`)
	}
	return backup.Read(file)
}

func tally(objects []*backup.Object) string {
	counts := map[string]int{}
	for _, object := range objects {
		counts[object.Kind]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[kind], " ", kind))
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}
