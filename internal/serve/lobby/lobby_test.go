package lobby_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/serve/lobby"
)

func TestAnExpectedClientKeepsItsConnectionUntilItsTime(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if within, err := time.ParseDuration(r.URL.RawQuery); err == nil {
			lobby.Expect(r, within)
		}
	}))
	(&lobby.Lobby{Seats: 1, Grace: 200 * time.Millisecond}).Guard(server.Config)
	server.Start()
	defer server.Close()
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		if err == nil {
			t.Cleanup(func() { conn.Close() })
			err = conn.SetDeadline(time.Now().Add(time.Minute))
		}
		if err != nil {
			t.Fatal(err)
		}
		return conn
	}
	ask := func(conn net.Conn, query string) net.Conn {
		t.Helper()
		fmt.Fprintf(conn, "GET /?%s HTTP/1.1\r\nHost: hub\r\n\r\n", query)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return conn
	}
	isClosed := func(who string, conn net.Conn) {
		t.Helper()
		if _, err := io.ReadAll(conn); err != nil {
			t.Fatalf("%s was kept: %v", who, err)
		}
	}
	// crowd returns once everyone who had a seat has been pushed out.
	crowd := func() {
		for range 2 {
			mute := dial()
			dial()
			isClosed("a mute client", mute)
		}
	}
	expected := ask(dial(), "1h")
	crowd()
	ask(expected, "")
	crowd()
	isClosed("a client that has had its turn", expected)
	isClosed("a late client", ask(dial(), "300ms"))
}
