package heat

import "net"

// reservePort keeps a loopback port for a child that needs seconds before it listens.
// A connection stays on the port. So the kernel gives it to nobody who asks for
// any free port, while a server that names it can still listen there.
func reservePort() (address *net.TCPAddr, release func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	caller, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return nil, nil, err
	}
	holder, err := listener.Accept()
	if err != nil {
		_ = caller.Close()
		return nil, nil, err
	}
	return listener.Addr().(*net.TCPAddr), func() { _, _ = caller.Close(), holder.Close() }, nil
}
