package disk

import (
	"bytes"
	"crypto/sha256"
	"strings"

	"github.com/rackwake/rackwake/internal/wire"
)

// The receipt is the block that ends at 1 MiB.
const (
	ReceiptSize   = 4096
	ReceiptOffset = MiB - ReceiptSize
)

// A receipt stays on a disk for years, so these fields never move: a later
// version may only give meaning to bytes that are zero today. All of them lie
// in the first 512 bytes, which a disk writes whole or not at all.
const (
	receiptMagic      = "RACKWAKE-RECEIPT"
	receiptVersionAt  = 16
	receiptStateAt    = 20
	receiptAttemptAt  = 32
	receiptChecksumAt = 64

	receiptVersion  = 1
	stateInProgress = 1
	stateComplete   = 2
	attemptLength   = 32
)

// ValidAttempt reports whether id has the form of an attempt ID.
func ValidAttempt(id string) bool {
	return len(id) == attemptLength && strings.Trim(id, "0123456789abcdef") == ""
}

// EncodeReceipt returns the block for a receipt with a valid attempt ID.
func EncodeReceipt(r wire.Receipt) []byte {
	block := make([]byte, ReceiptSize)
	copy(block, receiptMagic)
	le.PutUint32(block[receiptVersionAt:], receiptVersion)
	state := uint32(stateInProgress)
	if r.Complete {
		state = stateComplete
	}
	le.PutUint32(block[receiptStateAt:], state)
	copy(block[receiptAttemptAt:][:attemptLength], r.Attempt)
	copy(block[receiptChecksumAt:], receiptChecksum(block))
	return block
}

// DecodeReceipt returns the receipt in a block, or nil if there is none.
//
// A receipt that is damaged, or of a later version, counts as complete: in
// doubt the disk is kept. If its attempt is unreadable too, that is all zeros,
// so that there is an ID to release.
func DecodeReceipt(block []byte) *wire.Receipt {
	if len(block) != ReceiptSize || !bytes.HasPrefix(block, []byte(receiptMagic)) {
		return nil
	}
	attempt := string(block[receiptAttemptAt:][:attemptLength])
	if !ValidAttempt(attempt) {
		attempt = strings.Repeat("0", attemptLength)
	}
	inProgress := bytes.Equal(block[receiptChecksumAt:][:sha256.Size], receiptChecksum(block)) &&
		le.Uint32(block[receiptVersionAt:]) == receiptVersion &&
		le.Uint32(block[receiptStateAt:]) == stateInProgress
	return &wire.Receipt{Attempt: attempt, Complete: !inProgress}
}

// receiptChecksum covers the whole block but for the checksum's own bytes.
func receiptChecksum(block []byte) []byte {
	h := sha256.New()
	h.Write(block[:receiptChecksumAt])
	h.Write(block[receiptChecksumAt+sha256.Size:])
	return h.Sum(nil)
}
