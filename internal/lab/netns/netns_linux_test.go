package netns

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/testenv"
)

const roleEnv = "NETNS_TEST_ROLE"

// roles are small programs; the test binary runs one of them after Enter.
var roles = map[string]func() int{
	"describe": func() int {
		fmt.Println("prepared", os.Getenv("PREPARED"), "uid", os.Getuid(), "args", os.Args[1:])
		addresses, _ := net.InterfaceAddrs()
		for _, address := range addresses {
			if ip := address.(*net.IPNet).IP; !ip.IsLoopback() {
				fmt.Println("address", ip)
			}
		}
		listener, err := net.Listen("tcp", ":80")
		if err == nil {
			defer listener.Close()
			_, err = net.Dial("tcp", HostAddress+":80")
		}
		fmt.Println("dial", err)
		return 7
	},
	"wait": func() int {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM)
		fmt.Println("ready")
		select {
		case received := <-signals:
			fmt.Println(received)
		case <-time.After(time.Minute):
			fmt.Println("survived")
		}
		return 3
	},
	"abandon": func() int {
		child := exec.Command("sh", "-c", "sleep 60; echo survived")
		child.Stdout = os.Stdout
		fmt.Println("started", child.Start())
		return 0
	},
}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv(roleEnv)]; role != nil {
		Enter(func() error {
			if os.Getenv("PREPARE_FAILS") != "" {
				return errors.New("no mirror")
			}
			return os.Setenv("PREPARED", fmt.Sprint("outside=", !Inside()))
		})
		os.Exit(role())
	}
	m.Run()
}

func command(t *testing.T, role string, args ...string) *exec.Cmd {
	t.Helper()
	if err := Available(); err != nil && os.Getenv("NETNS_TEST_SUDO") != "1" {
		testenv.Missing(t, fmt.Errorf("%w; set NETNS_TEST_SUDO=1 to run these tests through sudo", err))
	}
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), roleEnv+"="+role, insideEnv+"=")
	cmd.Stderr = os.Stderr
	return cmd
}

func TestProgramRunsWithLoopbackAlone(t *testing.T) {
	cmd := command(t, "describe", "two words", "-x")
	output, _ := cmd.Output()
	want := fmt.Sprintf("prepared outside=true uid %d args [two words -x]\naddress 10.0.2.2\ndial <nil>\n", os.Getuid())
	if string(output) != want || cmd.ProcessState.ExitCode() != 7 {
		t.Fatalf("got %s and\n%s\nwant exit status 7 and\n%s", cmd.ProcessState, output, want)
	}
}

func TestFailedPreparationStopsTheProgram(t *testing.T) {
	cmd := command(t, "describe")
	cmd.Env, cmd.Stderr = append(cmd.Env, "PREPARE_FAILS=1"), nil
	if output, _ := cmd.CombinedOutput(); string(output) != "no mirror\n" || cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("got %s and %q", cmd.ProcessState, output)
	}
}

func TestSignalsReachTheProgram(t *testing.T) {
	for _, c := range []struct {
		signal syscall.Signal
		output string
		code   int
	}{
		{syscall.SIGTERM, "terminated", 3},
		{syscall.SIGHUP, "", 128 + int(syscall.SIGHUP)},
		{syscall.SIGKILL, "", -1},
	} {
		t.Run(c.signal.String(), func(t *testing.T) {
			cmd := command(t, "wait")
			pipe, err := cmd.StdoutPipe()
			if err = errors.Join(err, cmd.Start()); err != nil {
				t.Fatal(err)
			}
			output := bufio.NewReader(pipe)
			if line, err := output.ReadString('\n'); line != "ready\n" {
				t.Fatalf("got %q, %v", line, err)
			}
			if err := cmd.Process.Signal(c.signal); err != nil {
				t.Fatal(err)
			}
			rest, _ := io.ReadAll(output)
			_ = cmd.Wait()
			if strings.TrimSpace(string(rest)) != c.output || cmd.ProcessState.ExitCode() != c.code {
				t.Fatalf("got %s and %q, want code %d and %q", cmd.ProcessState, rest, c.code, c.output)
			}
		})
	}
}

func TestChildrenEndWithTheProgram(t *testing.T) {
	testenv.Tool(t, "sleep")
	if output, err := command(t, "abandon").Output(); err != nil || string(output) != "started <nil>\n" {
		t.Fatalf("got %q, %v", output, err)
	}
}
