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

// takeErasure acts on the pending erasure, until it has an outcome. One that was called off may be confirmed again.
func (b *boot) takeErasure(ctx context.Context) {
	wanted, withdraw := context.WithCancel(ctx)
	defer withdraw()
	var erasure *wire.Erasure
	b.update(func() { erasure, b.withdrawErasure = b.erasure, withdraw })
	if erasure == nil {
		return
	}
	if _, ended := b.outcomes.erasures[erasure.ID]; ended {
		return
	}
	log := b.Logger.With("erasure", erasure.ID, "method", erasure.Method)
	erased, err := b.erase(ctx, wanted, *erasure)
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
	b.outcomes.erasures[erasure.ID] = result
	b.reportErasure(ctx, result, b.timing.lastReportPatience)
}

// erase waits for leave while the erasure is wanted. Once it has that, only ctx stops it.
func (b *boot) erase(ctx, wanted context.Context, erasure wire.Erasure) ([]string, error) {
	eraser, err := install.PrepareErasure(ctx, b.Machine, erasure)
	if err != nil {
		return nil, err
	}
	defer eraser.Close()
	err = b.call(wanted, func(host wire.Registered) error {
		return b.hub.ClaimErasure(wanted, host, wire.EraseClaim{ID: erasure.ID, BootID: b.bootID})
	})
	if refusal, ok := errors.AsType[*hubclient.Refusal](err); ok && refusal.Status == http.StatusConflict || err != nil && wanted.Err() != nil {
		return nil, errWithdrawn
	} else if err != nil {
		return nil, fmt.Errorf("no disk was erased, since %w; see the hub's log", err)
	}
	return eraser.Erase(ctx, func(id string, percent int) { b.setStage(stageErasing, fmt.Sprintf("%s %d%%", id, percent)) })
}
