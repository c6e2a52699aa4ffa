package hoststore

import (
	"encoding/json"

	"k8s.io/utils/lru"

	"github.com/rackwake/rackwake/internal/wire"
)

// recentInventories maps text to its decoded form. Every index and controller
// reads an Agent that has just changed, and its inventory seldom has.
var recentInventories = lru.New(256)

// decodeInventory returns a copy that the caller may change.
func decodeInventory(text string) (wire.Inventory, error) {
	if known, ok := recentInventories.Get(text); ok {
		return known.(*wire.Inventory).Clone(), nil
	}
	inventory := &wire.Inventory{}
	if err := json.Unmarshal([]byte(text), inventory); err != nil {
		return wire.Inventory{}, err
	}
	recentInventories.Add(text, inventory)
	return inventory.Clone(), nil
}
