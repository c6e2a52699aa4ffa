//go:build linux

package machine

import (
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/u-root/u-root/pkg/ipmi"
)

// bmc asks the management controller for its address in the background, since
// a slow one takes seconds for every question.
type bmc struct {
	asked atomic.Bool
	found atomic.Pointer[string]
}

// address returns what is known so far.
func (b *bmc) address(ask func() (string, error)) string {
	if found := b.found.Load(); found != nil {
		return *found
	}
	if b.asked.CompareAndSwap(false, true) {
		go b.learn(ask)
	}
	return ""
}

func (b *bmc) learn(ask func() (string, error)) {
	switch address, err := ask(); {
	case err != nil:
		b.asked.Store(false) // Its driver may still be starting.
	case address == "":
		// It may be restarting, or still wait for its lease.
		time.AfterFunc(time.Minute, func() { b.asked.Store(false) })
	default:
		b.found.Store(&address)
	}
}

// askLocalBMC returns "" if no channel has an address.
func askLocalBMC() (string, error) {
	const lastChannel, addressParameter = 11, 3
	device, err := ipmi.Open(0)
	if err != nil {
		return "", err
	}
	defer device.Close()
	for channel := byte(1); channel <= lastChannel; channel++ {
		// A completion code and a revision come before the value.
		answer, err := device.GetLanConfig(channel, addressParameter)
		if err != nil || len(answer) < 6 {
			continue
		}
		if address := netip.AddrFrom4([4]byte(answer[2:6])); !address.IsUnspecified() {
			return address.String(), nil
		}
	}
	return "", nil
}
