package cli

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/fleet"
	"github.com/rackwake/rackwake/internal/kube"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

func eraseCommand() *cobra.Command {
	var (
		s         scope
		yes       consent
		names     []string
		overwrite bool
	)
	command := s.onMany("erase HOST… --disk DISK", "Erase named disks of an unbound host", "  rackwake erase node-1 --disk sdb --disk sdc\n  rackwake erase -l rack=r7 --disk nvme0n1 --overwrite", func(command *cobra.Command, args []string) error {
		ctx, method := command.Context(), wire.EraseSignatures
		if overwrite {
			method = wire.EraseOverwrite
		}
		if len(names) == 0 {
			return usageError{errors.New("--disk is empty; name a disk")}
		}
		hosts, err := s.pick(ctx, args)
		if err != nil {
			return err
		}
		var lines []string
		pins := make([][]wire.DiskPin, len(hosts))
		for i, h := range hosts {
			if h.Agent == nil || h.Record.Binding.Bound() {
				return fmt.Errorf("%s is bound or has not appeared; only an unbound host in discovery can be erased", h.Title())
			}
			lines = append(lines, fmt.Sprintf("This ERASES these disks of %s (%s):", h.Title(), method))
			for _, name := range names {
				disk, err := h.FindDisk(name)
				if err != nil {
					return err
				}
				if !slices.Contains(pins[i], disk.Pin()) {
					pins[i], lines = append(pins[i], disk.Pin()), append(lines, fleet.DescribeDisk(disk)...)
				}
			}
		}
		if agreed, err := yes.given(command, lines, true); !agreed {
			return err
		}
		// A terminal that closes interrupts the command too, except under nohup.
		if !signal.Ignored(syscall.SIGHUP) {
			var stop context.CancelFunc
			ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
			defer stop()
		}
		// One host's refusal must not hide that others are being erased.
		ids, failures := make([]string, len(hosts)), make([]error, len(hosts))
		for i, h := range hosts {
			// A confirmation that failed may have been stored all the same.
			if ids[i], failures[i] = s.startErasure(ctx, h, pins[i], method); failures[i] != nil && ids[i] != "" {
				failures[i] = s.withdrawErasure(ctx, h, ids[i], failures[i])
			} else if errors.Is(failures[i], context.Canceled) {
				failures[i] = fmt.Errorf("interrupted before an erasure of %s was confirmed", h.Title())
			}
		}
		if notice := s.pauseNotice(ctx); notice != "" {
			command.PrintErrln(notice, "The erasure waits; interrupt this command to withdraw it.")
		}
		for i, h := range hosts {
			if failures[i] == nil {
				failures[i] = s.finishErasure(ctx, command, h, ids[i])
			}
		}
		return errors.Join(failures...)
	})
	yes.addFlags(command)
	command.Flags().StringSliceVar(&names, "disk", nil, "`disk` to erase, by ID, name or serial number; repeat it for more")
	command.Flags().BoolVar(&overwrite, "overwrite", false, "discard and overwrite all data, and not only the signatures")
	_ = command.MarkFlagRequired("disk") // The flag exists.
	return command
}

func erasedCondition(h *fleet.Host) v1beta1.Condition {
	if condition := v1beta1.FindCondition(h.Agent.Status.Conditions, v1alpha1.ConditionDisksErased); condition != nil {
		return *condition
	}
	return v1beta1.Condition{}
}

// startErasure confirms the hub's proposal only if that is for the disks as they were shown.
func (s *scope) startErasure(ctx context.Context, h *fleet.Host, pins []wire.DiskPin, method wire.EraseMethod) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, hubPatience)
	defer cancel()
	var ids []string
	for _, pin := range pins {
		ids = append(ids, pin.ID)
	}
	// The hub must first see an earlier request go, or it would take this for the same one.
	err := annotate(ctx, s.api, h.Agent, map[string]*string{v1alpha1.EraseDisksAnnotation: nil})
	if err == nil {
		_, err = s.awaitHost(ctx, h, func(h *fleet.Host) bool {
			return (h.Record.Erasure == nil || h.Record.Erasure.Request == "") && erasedCondition(h).Reason != v1alpha1.ReasonEraseRefused
		})
	}
	if err == nil {
		err = annotate(ctx, s.api, h.Agent, map[string]*string{v1alpha1.EraseDisksAnnotation: new(strings.Join(ids, ",")), v1alpha1.EraseMethodAnnotation: new(string(method))})
	}
	if err != nil {
		return "", err
	}
	proposed, err := s.awaitHost(ctx, h, func(h *fleet.Host) bool {
		return h.Record.Erasure != nil && h.Record.Erasure.Request != "" || erasedCondition(h).Reason == v1alpha1.ReasonEraseRefused
	})
	switch {
	case err != nil:
		return "", err
	case erasedCondition(proposed).Reason == v1alpha1.ReasonEraseRefused:
		return "", fmt.Errorf("%s: %s", h.Title(), usertext.Printable(erasedCondition(proposed).Message, 1000))
	case !slices.Equal(proposed.Record.Erasure.Disks, pins):
		return "", fmt.Errorf("the disks of %s changed after they were shown; run the command again", h.Title())
	}
	id := proposed.Record.Erasure.ID
	return id, annotate(ctx, s.api, h.Agent, map[string]*string{v1alpha1.ConfirmEraseAnnotation: &id})
}

func (s *scope) finishErasure(ctx context.Context, command *cobra.Command, h *fleet.Host, id string) error {
	ended, err := s.awaitHost(ctx, h, func(h *fleet.Host) bool {
		lost := h.Record.Busy() && h.Agent.Status.DebugInfo.State == v1beta1.StateDisconnectedUnbound
		return lost || h.Record.Erasure == nil || h.Record.Erasure.ID != id || !h.Record.Erasure.EndedAt.IsZero()
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return s.withdrawErasure(ctx, h, id, err)
	case err != nil:
		return err
	case ended.Record.Erasure == nil || ended.Record.Erasure.ID != id:
		return fmt.Errorf("%s changed before it began, and nothing was erased; run the command again", h.Title())
	case ended.Record.Erasure.EndedAt.IsZero():
		return fmt.Errorf("%s: %s", h.Title(), usertext.Printable(erasedCondition(ended).Message, 1000))
	case ended.Record.Erasure.Error != "":
		return fmt.Errorf("%s: %s", h.Title(), usertext.Printable(ended.Record.Erasure.Error, 1000))
	}
	say(command, "Erased %s of %s.", usertext.Count(len(ended.Record.Erasure.Erased), "disk"), h.Title())
	return nil
}

// withdrawalTimeout bounds the wait of someone who has asked the command to stop.
const withdrawalTimeout = 10 * time.Second

// withdrawErasure takes back what has not begun, so that a command that failed erases nothing later. It adds the outcome to the cause.
func (s *scope) withdrawErasure(ctx context.Context, h *fleet.Host, id string, cause error) error {
	if ctx.Err() != nil {
		cause = errors.New("interrupted")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawalTimeout)
	defer cancel()
	begun := false
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		fresh, err := fleet.Get(ctx, s.api, client.ObjectKeyFromObject(h.Agent))
		if err != nil || fresh.Record.Erasure == nil || fresh.Record.Erasure.ID != id {
			return err
		}
		if begun = !fresh.Record.Erasure.ClaimedAt.IsZero(); begun {
			return nil
		}
		// The host's claim is a write to the same Agent, so only one of the two succeeds.
		withdrawn := fresh.Agent.DeepCopy()
		delete(withdrawn.Annotations, v1alpha1.EraseDisksAnnotation)
		delete(withdrawn.Annotations, v1alpha1.ConfirmEraseAnnotation)
		return s.api.Patch(ctx, withdrawn, kube.LockedPatch(fresh.Agent))
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w, and %s MAY STILL BE ERASED; see \"rackwake why %s\": %w", cause, h.Title(), h.ID(), err)
	case begun:
		return fmt.Errorf("%w, but the erasure of %s has begun, and is not stopped", cause, h.Title())
	}
	return fmt.Errorf("%w; nothing of %s is erased", cause, h.Title())
}
