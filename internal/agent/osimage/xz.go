package osimage

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

var errDictionary = errors.New("the xz dictionary is too large")

// openXZ refuses a dictionary that the host cannot hold, since the decoder takes any.
func openXZ(src *source, file *hashedFile) (io.Reader, error) {
	const streamHeader, longestBlockHeader = 12, 1024
	start, err := file.Peek(streamHeader + longestBlockHeader)
	if err != nil && !atEnd(err) {
		return nil, err
	}
	if len(start) > streamHeader && dictionaryOf(start[streamHeader:]) > src.spareMemory() {
		return nil, errDictionary
	}
	return xz.NewReader(file)
}

// dictionaryOf returns how much of its dictionary a block can fill.
// It returns 0 for a header that the decoder will find fault with.
func dictionaryOf(header []byte) int64 {
	const hasPackedSize, hasSize, lzma2 = 0x40, 0x80, "\x21\x01"
	if len(header) < 2 || header[0] == 0 {
		return 0
	}
	flags, rest := header[1], header[2:]
	number := func() uint64 {
		value, length := binary.Uvarint(rest)
		rest = rest[max(length, 0):]
		return value
	}
	if flags&hasPackedSize != 0 {
		number()
	}
	size := ^uint64(0)
	if flags&hasSize != 0 {
		size = number()
	}
	if len(rest) <= len(lzma2) || string(rest[:len(lzma2)]) != lzma2 {
		return 0
	}
	dictionary, _ := lzma.DecodeDictCap(rest[len(lzma2)])
	return int64(min(uint64(dictionary), size))
}
