package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/rackwake/rackwake/internal/agent/hubclient"
	"github.com/rackwake/rackwake/internal/agent/install"
	"github.com/rackwake/rackwake/internal/wire"
)

// stageErasing is for the console. The hub hears only the result.
const stageErasing wire.Stage = "Erasing"

// takeErasure acts on the pending erasure, once.
func (b *boot) takeErasure(ctx context.Context) {
	var erasure *wire.Erasure
	b.update(func() {
		if b.erasure != nil && !b.seen["erasure "+b.erasure.ID] {
			erasure, b.seen["erasure "+b.erasure.ID] = b.erasure, true
		}
	})
	if erasure == nil {
		return
	}
	log := b.Logger.With("erasure", erasure.ID, "method", erasure.Method)
	erased, err := b.erase(ctx, *erasure)
	b.setStage("", "")
	if errors.Is(err, errWithdrawn) || ctx.Err() != nil {
		log.Info("the erasure was called off")
		return
	}
	result := wire.EraseResult{ID: erasure.ID, Erased: erased}
	log.Info("the erasure ended", "erased", erased, "error", err)
	if err != nil {
		result.Error = shortened(err)
		b.uploadLog(ctx)
	}
	b.update(func() { b.installError = result.Error })
	b.syncInventory(ctx)
	ctx, cancel := context.WithTimeout(ctx, b.timing.lastReportPatience)
	defer cancel()
	if err := b.call(ctx, func(host wire.Registered) error { return b.hub.ReportErasure(ctx, host, result) }); err != nil {
		log.Warn("the hub did not take the report", "error", err)
	}
}

func (b *boot) erase(ctx context.Context, erasure wire.Erasure) ([]string, error) {
	eraser, err := install.PrepareErasure(ctx, b.Machine, erasure)
	if err != nil {
		return nil, err
	}
	defer eraser.Close()
	err = b.call(ctx, func(host wire.Registered) error {
		return b.hub.ClaimErasure(ctx, host, wire.EraseClaim{ID: erasure.ID, BootID: b.bootID})
	})
	if refusal, ok := errors.AsType[*hubclient.Refusal](err); ok && refusal.Status == http.StatusConflict {
		return nil, errWithdrawn
	} else if err != nil {
		return nil, fmt.Errorf("no disk was erased, since %w; see the hub's log", err)
	}
	return eraser.Erase(ctx, func(id string, percent int) { b.setStage(stageErasing, fmt.Sprintf("%s %d%%", id, percent)) })
}
