package osimage

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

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
	if len(start) > streamHeader && dictionaryOf(start[streamHeader:]) > src.xzDictionary() {
		return nil, errDictionary
	}
	return xz.NewReader(file)
}

// dictionaryOf returns the size of a block's dictionary, or 0 for a header that the decoder will find fault with.
func dictionaryOf(header []byte) int64 {
	const statedSizes, lzma2 = 0xc0, "\x21\x01"
	if len(header) < 2 || header[0] == 0 {
		return 0
	}
	rest := header[2:]
	for range bits.OnesCount8(header[1] & statedSizes) {
		_, length := binary.Uvarint(rest)
		rest = rest[max(length, 0):]
	}
	if len(rest) <= len(lzma2) || string(rest[:len(lzma2)]) != lzma2 {
		return 0
	}
	size, _ := lzma.DecodeDictCap(rest[len(lzma2)])
	return size
}
