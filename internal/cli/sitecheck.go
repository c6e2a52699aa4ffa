package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/rackwake/rackwake/internal/bmc"
	"github.com/rackwake/rackwake/internal/site"
	"github.com/rackwake/rackwake/internal/usertext"
)

const bmcsAtOnce = 128

// probe is what one BMC answered.
type probe struct {
	bmc.Address
	bmc.State
	bmc.Identity
	// stated is set once the state has been read.
	stated bool
	err    error
}

// probeAll asks each BMC once, and changes nothing.
func probeAll(ctx context.Context, hosts []site.Host, insecure bool, wanted func(site.Host) bool) []probe {
	probes := make([]probe, len(hosts))
	var running errgroup.Group
	running.SetLimit(bmcsAtOnce)
	for i, h := range hosts {
		if !wanted(h) {
			continue
		}
		running.Go(func() error {
			p := &probes[i]
			p.Address, _ = bmc.ParseAddress(h.BMC) // Reading the sheet checked it.
			machine, err := bmc.Open(ctx, bmc.Access{Address: p.Address, Username: h.Username, Password: h.Password, Insecure: insecure})
			if p.err = err; err != nil {
				return nil //nolint:nilerr // It is this host's result.
			}
			defer machine.Close()
			if p.State, p.err = machine.State(); p.err == nil {
				p.stated = true
				p.Identity, p.err = machine.Identity()
			}
			if p.err == nil && h.Serial != "" && len(p.Serials) > 0 && !slices.ContainsFunc(p.Serials, func(s string) bool { return strings.EqualFold(s, h.Serial) }) {
				p.err = fmt.Errorf("the BMC's machine has the serial number %s, not %s; check the row", strings.Join(p.Serials, " or "), h.Serial)
			}
			return nil
		})
	}
	_ = running.Wait() // None returns an error.
	return probes
}

func discoverMACs(command *cobra.Command, hosts []site.Host, s site.Site, inUse site.Cards, insecure bool) (mistakes site.Mistakes) {
	lacks := func(h site.Host) bool { return h.MAC == "" || s.NeedsMACs(h) != "" }
	var silent []string
	for i, p := range probeAll(command.Context(), hosts, insecure, lacks) {
		h := &hosts[i]
		// One dead BMC must not keep the rest of a rack from changing.
		if failure, dead := errors.AsType[bmc.Unreachable](p.err); dead && !failure.Untrusted && command.Context().Err() == nil && inUse.Keep(h) && !lacks(*h) {
			silent = append(silent, h.Name)
		} else if inUse.Fill(h, p.MACs); p.err != nil {
			mistakes.Add(h.Row, "bmc", "%s", forSheet(p.err))
		} else if column := s.NeedsMACs(*h); column != "" {
			mistakes.Add(h.Row, column, "the BMC lists %s, which is too few; fill it in", usertext.Count(len(p.MACs), "card"))
		}
	}
	if len(silent) > 0 {
		command.PrintErrf("Warning: the earlier cards of %s, such as %s, are kept, since the BMC does not answer.\n", usertext.Count(len(silent), "host"), silent[0])
	}
	return mistakes
}

func forSheet(err error) string {
	return strings.Replace(err.Error(), "set disableCertificateVerification", "give --insecure-bmc", 1)
}

func siteCheckCommand() *cobra.Command {
	var s sheet
	command := &cobra.Command{
		Use: "check FILE.csv", Short: "Test each BMC's address, credentials and virtual media, and change nothing", Args: cobra.ExactArgs(1),
		Example: "  rackwake site check rack-1.csv --insecure-bmc --username root --password-file bmc.txt",
	}
	s.addFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		hosts, err := s.read(command, args[0])
		if err != nil {
			return err
		}
		rows, failed := [][]string{{"NAME", "ADDRESS", "CREDENTIALS", "VIRTUAL MEDIA", "POWER", "SERIAL", "PROBLEM"}}, 0
		for i, p := range probeAll(command.Context(), hosts, s.insecure, func(site.Host) bool { return true }) {
			row := []string{hosts[i].Name, "ok", "ok", "not used", map[bool]string{true: "on", false: "off"}[p.On], cmp.Or(p.Serials...), ""}
			if p.VirtualMedia && p.Drive {
				row[3] = "ok"
			} else if p.VirtualMedia {
				row[3], p.err = "none", cmp.Or(p.err, p.DriveFailure, fmt.Errorf("it %w", bmc.ErrNoDrive))
			}
			if _, unreachable := errors.AsType[bmc.Unreachable](p.err); unreachable {
				copy(row[1:], []string{"failed", "", "", ""})
			} else if errors.Is(p.err, bmc.ErrCredentials) {
				copy(row[2:], []string{"refused", "", ""})
			} else if !p.stated {
				copy(row[2:], []string{"", "", ""})
			}
			if p.err != nil {
				row[6], failed = forSheet(p.err), failed+1
			}
			rows = append(rows, row)
		}
		if printTable(command.OutOrStdout(), rows); failed > 0 {
			return fmt.Errorf("%d of %d BMCs have a problem", failed, len(hosts))
		}
		return nil
	}
	return command
}
