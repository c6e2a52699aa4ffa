package wire

// EraseMethod says how thoroughly a disk is erased.
type EraseMethod string

// The methods.
const (
	// EraseSignatures clears the partition table, the receipt, and both ends of
	// the disk and of each partition. The rest of the data can be recovered.
	EraseSignatures EraseMethod = "Signatures"
	// EraseOverwrite discards the whole disk where it can, and writes zeros over all of it.
	EraseOverwrite EraseMethod = "Overwrite"
)

// MaxEraseDisks keeps the messages of an erasure under MaxMessageBytes.
const MaxEraseDisks = 24

// Erasure invites one boot of a host to erase disks. All must be found as they
// were pinned, or none is touched. A receipt does not stop it.
type Erasure struct {
	// ID is new for every request.
	ID     string      `json:"id"`
	Method EraseMethod `json:"method"`
	Disks  []DiskPin   `json:"disks"`
}

// EraseClaim asks for leave to erase, once every disk is locked. 409 withdraws
// the erasure. Repeating it is harmless.
type EraseClaim struct {
	ID     string `json:"id"`
	BootID string `json:"bootID"`
}

// EraseResult ends an erasure, claimed or not. Repeating it is harmless.
type EraseResult struct {
	ID string `json:"id"`
	// Erased lists the IDs of the pins whose disks were erased and read back.
	Erased []string `json:"erased,omitempty"`
	// Error is empty when that is all of them.
	Error string `json:"error,omitempty"`
}
