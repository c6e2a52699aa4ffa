// Package backup copies a hub's objects into one file, and from that file onto a hub.
package backup

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Format is the newest form of the file that this build reads. Fields may be added without raising it.
const Format = 1

const (
	// maxLineBytes is above the largest object that an API server takes.
	maxLineBytes = 16 << 20
	maxFileBytes = 8 << 30
)

// Header is the file's first line. Each further line is one object, as JSON.
type Header struct {
	Format  int       `json:"rackwakeBackup"`
	Release string    `json:"release"`
	Taken   time.Time `json:"taken"`
	Hub     Hub       `json:"hub"`
	// Objects shows whether the file is whole.
	Objects int `json:"objects"`
}

// Hub is what booted hosts and mounted images rely on, besides the objects.
type Hub struct {
	Namespace string `json:"namespace"`
	URL       string `json:"url,omitempty"`
	BootURL   string `json:"bootURL,omitempty"`
	// BuiltIn lists the digests of the built-in images.
	BuiltIn []string `json:"builtIn,omitempty"`
}

// Object stays encoded, since a fleet's worth of decoded ones takes many times the memory.
type Object struct {
	metav1.PartialObjectMetadata
	text []byte
}

func decodeObject(text []byte) (*Object, error) {
	o := &Object{text: text}
	if err := json.Unmarshal(text, &o.PartialObjectMetadata); err != nil || o.Kind == "" || o.APIVersion == "" || o.Name == "" {
		return nil, errors.New("it is not a Kubernetes object")
	}
	return o, nil
}

func (o *Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Backup is a hub at one moment.
type Backup struct {
	Header  Header
	Objects []*Object
}

// Write writes the file, compressed with gzip.
func (b *Backup) Write(w io.Writer) error {
	packed := gzip.NewWriter(w)
	lines := json.NewEncoder(packed)
	b.Header.Objects = len(b.Objects)
	if err := lines.Encode(b.Header); err != nil {
		return err
	}
	for _, object := range b.Objects {
		if err := lines.Encode(json.RawMessage(object.text)); err != nil {
			return err
		}
	}
	return packed.Close()
}

var errNotBackup = errors.New(`it was not made by "rackwake backup"; if it is encrypted, decrypt it first`)

// Read takes the whole file, compressed or not, so that damage is found before anything is restored.
func Read(r io.Reader) (*Backup, error) {
	source := bufio.NewReader(r)
	r = source
	if magic, _ := source.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) { // A read error comes again below.
		unpacked, err := gzip.NewReader(source)
		if err != nil {
			return nil, damaged(err)
		}
		r = unpacked
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	b := &Backup{}
	var size int64
	for number := 1; lines.Scan(); number++ {
		if size += int64(len(lines.Bytes())) + 1; size > maxFileBytes {
			return nil, fmt.Errorf("it unpacks to more than the limit of %d GiB", maxFileBytes>>30)
		}
		if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); len(line) == 0 {
			continue
		} else if err := b.add(line, number); err != nil && lines.Err() == nil {
			return nil, err
		}
	}
	switch {
	case lines.Err() != nil:
		return nil, damaged(lines.Err())
	case b.Header.Format == 0:
		return nil, errNotBackup
	case len(b.Objects) != b.Header.Objects:
		return nil, damaged(fmt.Errorf("it holds %d objects and should hold %d", len(b.Objects), b.Header.Objects))
	}
	return b, nil
}

func (b *Backup) add(line []byte, number int) error {
	if b.Header.Format == 0 {
		err := json.Unmarshal(line, &b.Header)
		if b.Header.Format > Format {
			return fmt.Errorf("it has format %d, from Rackwake %.40q, and this release reads up to format %d; upgrade", b.Header.Format, b.Header.Release, Format)
		} else if err != nil || b.Header.Format < 1 {
			return errNotBackup
		}
		return nil
	}
	object, err := decodeObject(bytes.Clone(line))
	if err != nil {
		return damaged(fmt.Errorf("line %d: %w", number, err))
	}
	b.Objects = append(b.Objects, object)
	return nil
}

func damaged(cause error) error {
	return fmt.Errorf("it is cut short or damaged (%w); use another copy", cause)
}
