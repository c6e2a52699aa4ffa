package image

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

// The ISO is written here because go-diskfs records the builder's clock, user
// and inode times, so that no two builds would be equal.
const (
	sectorSize = 2048

	primarySector    = 16
	bootRecordSector = 17
	terminatorSector = 18
	catalogSector    = 19
	// Each path table takes one sector, which holds over a hundred folders.
	littleTableSector = 20
	bigTableSector    = 21
	firstFreeSector   = 22
)

// node is a file, or a folder if it has children.
type node struct {
	name     string
	data     []byte
	parent   *node
	children []*node
	sector   int
}

func (n *node) child(name string) *node {
	for _, c := range n.children {
		if c.name == name {
			return c
		}
	}
	c := &node{name: name, parent: n}
	n.children = append(n.children, c)
	return c
}

var notPrimaryName = regexp.MustCompile(`[^A-Z0-9_]`)

// primaryName is for readers that do not know Rock Ridge, such as isolinux.
func (n *node) primaryName() string {
	fold := func(text string) string { return notPrimaryName.ReplaceAllString(strings.ToUpper(text), "_") }
	if n.children != nil {
		return fold(n.name)
	}
	stem, extension := n.name, ""
	if dot := strings.LastIndex(stem, "."); dot >= 0 {
		stem, extension = stem[:dot], stem[dot+1:]
	}
	return fold(stem[:min(len(stem), 26)]) + "." + fold(extension) + ";1"
}

// master returns the ISO.
func (m *medium) master() []byte {
	root := &node{}
	root.parent = root
	files := map[string]*node{}
	paths := slices.Sorted(maps.Keys(m.files))
	for _, path := range paths {
		n := root
		for name := range strings.SplitSeq(path, "/") {
			n = n.child(name)
		}
		n.data, files[path] = m.files[path], n
	}
	folders := []*node{root}
	for i := 0; i < len(folders); i++ {
		slices.SortFunc(folders[i].children, func(a, b *node) int { return strings.Compare(a.primaryName(), b.primaryName()) })
		for _, c := range folders[i].children {
			if c.children != nil {
				folders = append(folders, c)
			}
		}
	}

	// A listing's length does not depend on the places in it, so one pass can
	// measure and the next fill in.
	nodes := slices.Clone(folders)
	for _, folder := range folders {
		folder.data = folder.listing()
	}
	for _, path := range paths {
		nodes = append(nodes, files[path])
	}
	next := firstFreeSector
	for _, n := range nodes {
		n.sector = next
		next += (len(n.data) + sectorSize - 1) / sectorSize
	}
	for _, folder := range folders {
		folder.data = folder.listing()
	}

	image := padded(make([]byte, next*sectorSize), 1<<20)
	for _, n := range nodes {
		copy(image[n.sector*sectorSize:], n.data)
	}
	littleTable := pathTable(folders, binary.LittleEndian)
	copy(image[littleTableSector*sectorSize:], littleTable)
	copy(image[bigTableSector*sectorSize:], pathTable(folders, binary.BigEndian))
	copy(image[primarySector*sectorSize:], primaryDescriptor(root, len(image)/sectorSize, len(littleTable)))
	copy(image[terminatorSector*sectorSize:], "\xffCD001\x01")
	makeBootable(image, files[biosPath], files[efiPath], m.bootCode)
	return image
}

func both32(value int) []byte {
	return binary.BigEndian.AppendUint32(le.AppendUint32(nil, uint32(value)), uint32(value))
}

func both16(value int) []byte {
	return binary.BigEndian.AppendUint16(le.AppendUint16(nil, uint16(value)), uint16(value))
}

func (n *node) listing() []byte {
	self := n.attributes()
	if n.parent == n {
		// These two entries announce Rock Ridge.
		self = slices.Concat(systemUse("SP", "\xbe\xef\x00"), self, systemUse("ER", "\x0a\x00\x00\x01RRIP_1991A"))
	}
	listing := append(n.record("\x00", self), n.parent.record("\x01", n.parent.attributes())...)
	for _, c := range n.children {
		record := c.record(c.primaryName(), append(c.attributes(), systemUse("NM", "\x00"+c.name)...))
		if len(listing)%sectorSize+len(record) > sectorSize {
			listing = padded(listing, sectorSize)
		}
		listing = append(listing, record...)
	}
	return padded(listing, sectorSize)
}

func systemUse(signature, body string) []byte {
	return append([]byte{signature[0], signature[1], byte(4 + len(body)), 1}, body...)
}

func (n *node) attributes() []byte {
	mode, links := 0o100444, 1
	if n.children != nil {
		mode, links = 0o40555, 2
	}
	return systemUse("PX", string(slices.Concat(both32(mode), both32(links), both32(0), both32(0))))
}

func (n *node) record(name string, extensions []byte) []byte {
	var flags byte
	if n.children != nil {
		flags = 2
	}
	date := []byte{100, 1, 1, 0, 0, 0, 0} // 2000-01-01
	record := slices.Concat([]byte{0, 0}, both32(n.sector), both32(len(n.data)), date, []byte{flags, 0, 0}, both16(1), []byte{byte(len(name))}, []byte(name))
	record = padded(append(padded(record, 2), extensions...), 2)
	record[0] = byte(len(record))
	return record
}

func pathTable(folders []*node, order binary.AppendByteOrder) []byte {
	var table []byte
	for _, folder := range folders {
		name := "\x00"
		if folder.parent != folder {
			name = folder.primaryName()
		}
		table = order.AppendUint32(append(table, byte(len(name)), 0), uint32(folder.sector))
		table = order.AppendUint16(table, uint16(slices.Index(folders, folder.parent)+1))
		table = padded(append(table, name...), 2)
	}
	return table
}

func primaryDescriptor(root *node, sectors, pathTableSize int) []byte {
	d := make([]byte, sectorSize)
	copy(d, fmt.Sprintf("\x01CD001\x01\x00%-32s%-32s", "LINUX", wire.ImageVolumeID))
	copy(d[80:], both32(sectors))
	copy(d[120:], slices.Concat(both16(1), both16(1), both16(sectorSize), both32(pathTableSize)))
	le.PutUint32(d[140:], littleTableSector)
	binary.BigEndian.PutUint32(d[148:], bigTableSector)
	copy(d[156:], root.record("\x00", nil))
	copy(d[190:813], bytes.Repeat([]byte(" "), sectorSize))
	const created, never = "2000010100000000\x00", "0000000000000000\x00"
	copy(d[813:], created+created+never+never+"\x01")
	return d
}
