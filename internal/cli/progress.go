package cli

import (
	"fmt"
	"io"
	"strings"
	"time"
)

func bar(done, total int64) string {
	const width = 24
	filled := int(min(max(width*done/max(total, 1), 0), width))
	return "[" + strings.Repeat("#", filled) + strings.Repeat(".", width-filled) + "]"
}

// progressBar draws what is written to it.
type progressBar struct {
	to          io.Writer
	done, total int64
	drawn       time.Time
}

func (p *progressBar) Write(data []byte) (int, error) {
	if p.done += int64(len(data)); time.Since(p.drawn) > 100*time.Millisecond || p.done == p.total {
		p.drawn = time.Now()
		_, _ = fmt.Fprintf(p.to, "\r%s %d of %d MiB ", bar(p.done, p.total), p.done>>20, p.total>>20)
	}
	return len(data), nil
}
