package heat

import (
	"errors"
	"net"
	"syscall"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
)

func TestReservedPortIsInUseButTakesAServer(t *testing.T) {
	other := must.Get(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer other.Close()
	address, release, err := reservePort()
	must.Succeed(t, err)
	defer release()

	if _, err := (&net.Dialer{LocalAddr: address}).Dial("tcp", other.Addr().String()); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("a call from the reserved port ends with %v", err)
	}
	must.Succeed(t, must.Get(net.ListenTCP("tcp", address))(t).Close())
}
