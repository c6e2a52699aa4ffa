package console

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestScreenIsRedrawnAndASerialLineGetsTheNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var c Console
		var screen, serial strings.Builder
		unread, stuck := io.Pipe()
		go c.Show(ctx, &screen, true)
		go c.Show(ctx, &serial, false)
		go c.Show(ctx, stuck, false)
		time.Sleep(time.Second)
		c.Update(func(v *View) { v.Agent.LastError = "the hub said \x1b[2J\nno" })
		time.Sleep(time.Second)
		cancel()
		unread.Close()
		synctest.Wait()

		if got := serial.String(); strings.Count(got, "State:      contacting the hub\n") != 1 || strings.Count(got, "\n") != 4 || strings.Contains(got, "\x1b") || !strings.HasSuffix(got, "no\n") {
			t.Errorf("the serial line got %q", got)
		}
		if got := screen.String(); strings.Count(got, "State:") != 2 || strings.Count(got, clearScreen) != 2 {
			t.Errorf("the screen got %q", got)
		}
	})
}
