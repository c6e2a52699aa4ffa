// Package netns runs the calling program again inside a network namespace that
// holds only loopback, so that neither it nor its guests can reach anything else.
//
// Inside, the program keeps its user ID, and it and its children may configure
// the network and listen on low ports. It has no standard input.
package netns

import (
	"fmt"
	"os"
)

// HostAddress is on the namespace's loopback, and is also where guests on QEMU's
// user-mode network find the host. QEMU passes their connections to 127.0.0.1,
// so a server for both must listen on every address.
const HostAddress = "10.0.2.2"

// insideEnv names the namespace that Enter made. Children inherit it.
const insideEnv = "RACKWAKE_NETNS"

// Enter returns only inside the namespace. Outside, it runs each prepare
// function while the network is still there, starts the program again with the
// same arguments and environment, passes signals on, and exits as that copy does.
// Code before Enter therefore runs twice; prepare can hand results on with os.Setenv.
func Enter(prepare ...func() error) {
	if Inside() {
		return
	}
	for _, step := range prepare {
		if err := step(); err != nil {
			exit(0, err)
		}
	}
	exit(runInside())
}

// Main is the whole of a TestMain whose tests run in the namespace.
func Main(m interface{ Run() int }, prepare ...func() error) {
	Enter(prepare...)
	os.Exit(m.Run())
}

// Inside reports whether this process is in a namespace that Enter made.
func Inside() bool {
	current, err := currentNamespace()
	return err == nil && current == os.Getenv(insideEnv)
}

func currentNamespace() (string, error) {
	return os.Readlink("/proc/self/ns/net")
}

func exit(code int, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}
