package proc

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// The kernel gives outgoing connections the ports from 32768 up. A port from below
// that stays free while the child that had it is restarted.
const firstPort, portCount = 10000, 22000

var nextPort atomic.Int64

func init() { nextPort.Store(rand.Int64N(portCount)) }

// Listen opens a loopback port that this process has not had before.
func Listen() (net.Listener, error) {
	for range portCount {
		port := strconv.FormatInt(firstPort+nextPort.Add(1)%portCount, 10)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return listener, nil
		}
	}
	return nil, errors.New("loopback has no free port")
}

// FreePorts returns loopback ports for children to listen on, and none of them twice.
func FreePorts(count int) (ports []string, err error) {
	for range count {
		listener, err := Listen()
		if err != nil {
			return nil, err
		}
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
		if err := listener.Close(); err != nil {
			return nil, err
		}
	}
	return ports, nil
}
