package images

import (
	"container/list"
	"net/http"
	"sync"
	"time"
)

const (
	// maxDownloads bounds the memory that slow readers can hold.
	maxDownloads = 4096
	// A download that has not sent another stride for stallLimit may lose its place.
	stride, stallLimit = 1 << 20, time.Minute
)

// downloads are the open requests. A BMC may rest for hours, so one that stalls is closed only to make room.
type downloads struct {
	mu sync.Mutex
	// queue has the one that has gone longest without progress in front.
	queue  list.List
	places map[*http.Request]*list.Element
}

type download struct {
	request  *http.Request
	writer   http.ResponseWriter
	advanced time.Time
}

// admit reports whether the request has a place, which it must then leave.
func (d *downloads) admit(w http.ResponseWriter, r *http.Request) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queue.Len() >= maxDownloads {
		idlest := d.queue.Front().Value.(*download)
		if time.Since(idlest.advanced) < stallLimit {
			return false
		}
		// This fails the write that it waits in. A connection that refuses is closed already.
		_ = http.NewResponseController(idlest.writer).SetWriteDeadline(time.Now())
		d.remove(idlest.request)
	}
	if d.places == nil {
		d.places = map[*http.Request]*list.Element{}
	}
	d.places[r] = d.queue.PushBack(&download{r, w, time.Now()})
	return true
}

func (d *downloads) advance(r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if place := d.places[r]; place != nil {
		place.Value.(*download).advanced = time.Now()
		d.queue.MoveToBack(place)
	}
}

func (d *downloads) leave(r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.remove(r)
}

func (d *downloads) remove(r *http.Request) {
	if place := d.places[r]; place != nil {
		d.queue.Remove(place)
		delete(d.places, r)
	}
}
