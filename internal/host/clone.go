package host

import (
	"maps"
	"slices"
)

// Clone returns a copy that shares nothing, so that a rule can change a record without touching its caller's.
func (r Record) Clone() Record {
	r.Released, r.Owed = slices.Clone(r.Released), slices.Clone(r.Owed)
	if r.Reclaim != nil {
		r.Reclaim = new(*r.Reclaim)
	}
	if r.Erasure != nil {
		r.Erasure = new(*r.Erasure)
		r.Erasure.Disks, r.Erasure.Erased = slices.Clone(r.Erasure.Disks), slices.Clone(r.Erasure.Erased)
	}
	if r.Attempt != nil {
		r.Attempt = new(*r.Attempt)
		r.Attempt.CSRs, r.Attempt.Addresses = slices.Clone(r.Attempt.CSRs), slices.Clone(r.Attempt.Addresses)
		wishes := &r.Attempt.Plan.Wishes
		wishes.NodeLabels, wishes.InstallerArgs = maps.Clone(wishes.NodeLabels), slices.Clone(wishes.InstallerArgs)
	}
	return r
}
