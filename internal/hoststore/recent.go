package hoststore

import (
	"encoding/json"

	"k8s.io/utils/lru"

	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/wire"
)

// Every index and controller reads an Agent that has just changed, and its annotations seldom have.
var (
	decodeRecord    = remembering(host.DecodeRecord)
	decodeInventory = remembering(func(text string) (inventory wire.Inventory, err error) {
		err = json.Unmarshal([]byte(text), &inventory)
		return inventory, err
	})
)

// remembering decodes a recent text only once. Each caller gets a copy that it may change.
func remembering[T interface{ Clone() T }](decode func(string) (T, error)) func(string) (T, error) {
	// In a crowd many hosts pass between two readers of one. Few large texts are kept, which bounds the memory.
	small, large := lru.New(1024), lru.New(128)
	return func(text string) (none T, _ error) {
		recent := small
		if len(text) > 16<<10 {
			recent = large
		}
		if known, ok := recent.Get(text); ok {
			return known.(T).Clone(), nil
		}
		value, err := decode(text)
		if err != nil {
			return none, err
		}
		recent.Add(text, value)
		return value.Clone(), nil
	}
}
