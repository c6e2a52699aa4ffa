package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing/object"
	linediff "github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/rackwake/rackwake/internal/usertext"
)

// DiffOptions shape a diff.
type DiffOptions struct {
	// SkipFile leaves a file out.
	SkipFile func(path string) bool
	// Noise returns a line without the part whose change means nothing.
	Noise func(line string) string
	// Mask rewrites each line that is shown.
	Mask func(line string) string
	// MaxBytes, if not 0, cuts the diff after a whole line, with a last line that says so.
	MaxBytes int
}

// CutNotice ends a diff that was cut.
const CutNotice = "# The diff is cut here; \"rackwake openstack diff\" prints all of it.\n"

// Diff returns the unified diff, with no context, that leads from one commit to another.
func Diff(ctx context.Context, from, to *Commit, options DiffOptions) (string, error) {
	changes, err := object.DiffTreeContext(ctx, from.tree, to.tree)
	if err != nil {
		return "", err
	}
	name := func(change *object.Change) string { return cmp.Or(change.To.Name, change.From.Name) }
	slices.SortFunc(changes, func(a, b *object.Change) int { return strings.Compare(name(a), name(b)) })
	var out strings.Builder
	for _, change := range changes {
		if options.SkipFile(name(change)) {
			continue
		}
		before, err := from.File(name(change))
		if err != nil {
			return "", err
		}
		after, err := to.File(name(change))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return "", err
		}
		shown := usertext.Printable(name(change), 4096)
		labels := [2]string{"a/" + shown, "b/" + shown}
		for i, side := range []string{change.From.Name, change.To.Name} {
			if side == "" {
				labels[i] = "/dev/null"
			}
		}
		if both := before + after; !utf8.ValidString(both) || strings.ContainsRune(both, 0) {
			fmt.Fprintf(&out, "diff --git a/%s b/%[1]s\nBinary files %s and %s differ\n", shown, labels[0], labels[1])
		} else if body := hunks(before, after, options); body != "" || change.From.Name != change.To.Name {
			fmt.Fprintf(&out, "diff --git a/%s b/%[1]s\n--- %s\n+++ %s\n%s", shown, labels[0], labels[1], body)
		}
		if options.MaxBytes > 0 && out.Len() > options.MaxBytes {
			kept := out.String()[:options.MaxBytes-len(CutNotice)]
			return kept[:strings.LastIndexByte(kept, '\n')+1] + CutNotice, nil
		}
	}
	return out.String(), nil
}

func hunks(before, after string, options DiffOptions) string {
	var (
		lines [2][]string
		quiet [2]strings.Builder
		// start and end bound the lines of each side that differ.
		start, end [2]int
		out        strings.Builder
	)
	for side, text := range []string{before, after} {
		for line := range strings.Lines(text) {
			lines[side] = append(lines[side], strings.TrimSuffix(line, "\n"))
			quiet[side].WriteString(options.Noise(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	flush := func() {
		if start == end {
			return
		}
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", span(start[0], end[0]), span(start[1], end[1]))
		for side, sign := range []string{"-", "+"} {
			for _, line := range lines[side][start[side]:end[side]] {
				out.WriteString(sign + options.Mask(line) + "\n")
			}
		}
	}
	// Past the timeout the diff is still true, only longer.
	for _, part := range linediff.DoWithTimeout(quiet[0].String(), quiet[1].String(), 5*time.Second) {
		switch count := strings.Count(part.Text, "\n"); part.Type {
		case diffmatchpatch.DiffDelete:
			end[0] += count
		case diffmatchpatch.DiffInsert:
			end[1] += count
		default:
			flush()
			end = [2]int{end[0] + count, end[1] + count}
			start = end
		}
	}
	flush()
	return out.String()
}

func span(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
