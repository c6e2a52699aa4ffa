package netns

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// sudoArgument, followed by a socket's path, starts the copy that runs as root.
const sudoArgument = "--netns-for-user"

// request goes over a socket, followed by signal numbers, because sudo drops
// the environment and open files, and a user cannot signal what runs as root.
type request struct {
	Args, Env []string
	User      syscall.Credential
}

func runThroughSudo(why error) (int, error) {
	sudo, err := exec.LookPath("sudo")
	if err != nil {
		return 0, fmt.Errorf("%w; allow user namespaces, install sudo, or run as root", why)
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	user, err := currentUser()
	if err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "netns-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	go sendRequest(listener, request{Args: os.Args[1:], Env: os.Environ(), User: user}, endingSignals())

	fmt.Fprintf(os.Stderr, "%v\nUsing sudo to make one. The program itself still runs as you.\n", why)
	cmd := exec.Command(sudo, "--", self, sudoArgument, listener.Addr().String())
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return exitCode(cmd.ProcessState), nil
}

func currentUser() (syscall.Credential, error) {
	user := syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())}
	groups, err := os.Getgroups()
	for _, group := range groups {
		user.Groups = append(user.Groups, uint32(group))
	}
	return user, err
}

func sendRequest(listener net.Listener, req request, signals <-chan os.Signal) {
	conn, err := listener.Accept()
	if err != nil {
		return // sudo refused, and has said why.
	}
	defer conn.Close()
	out := json.NewEncoder(conn)
	for err = out.Encode(req); err == nil; {
		err = out.Encode(<-signals)
	}
}

// runForUser runs as root. It makes the namespace and starts the program there as the user who asked.
func runForUser(socket string) (int, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	in := json.NewDecoder(conn)
	var req request
	if err := in.Decode(&req); err != nil {
		return 0, fmt.Errorf("read what to run: %w", err)
	}
	signals := endingSignals()
	go func() {
		var number syscall.Signal
		for in.Decode(&number) == nil {
			signals <- number
		}
		signals <- syscall.SIGKILL // The user's process has died.
	}()
	attributes := syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Credential: &req.User, AmbientCaps: networkCapabilities}
	return supervise(attributes, req.Args, req.Env, signals)
}
