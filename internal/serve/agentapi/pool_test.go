package agentapi

import (
	"bytes"
	"io"
	"testing"

	"github.com/rackwake/rackwake/internal/wire"
)

func TestOneSendersLargeBodiesLeaveRoomForAnothers(t *testing.T) {
	var shared pool
	var held []*meteredReader
	takes := func(sender string, size int) bool {
		body := &meteredReader{source: bytes.NewReader(make([]byte, size)), pool: &shared, sender: sender}
		if _, err := io.Copy(io.Discard, body); err != nil {
			body.release()
			return false
		}
		held = append(held, body)
		return true
	}
	for len(held) < 1000 && takes("crowd", 2*freeBodyBytes) {
	}
	if shared.total != sharedBodyBytes/4*3 {
		t.Errorf("one sender holds %d bytes", shared.total)
	}
	if !takes("crowd", freeBodyBytes) || !takes("another", wire.MaxInventoryBytes) {
		t.Error("a small body was refused, or the largest of another sender")
	}
	for _, body := range held {
		body.release()
	}
	if shared.total != 0 || len(shared.each) != 0 {
		t.Errorf("%d bytes of %d senders are left", shared.total, len(shared.each))
	}
}
