package wire

// FirstBoot names the way in which an installed system is configured.
type FirstBoot string

// The ways of a first boot.
const (
	// FirstBootCloudInit puts the grant's files on a CIDATA partition.
	FirstBootCloudInit FirstBoot = "CloudInit"
	// FirstBootIgnition puts them on the image's partition "boot": IgnitionFile
	// in ignition/, and NetworkManager's keyfiles in coreos-firstboot-network/.
	FirstBootIgnition FirstBoot = "Ignition"
)

// IgnitionFile is the name of the Ignition config among a grant's files.
const IgnitionFile = "config.ign"

// Offer invites one boot of a host to write one image to one disk.
// It holds no secret; those come with the Grant.
type Offer struct {
	// Attempt is 32 lower-case hex digits.
	Attempt   string    `json:"attempt"`
	Disk      DiskPin   `json:"disk"`
	Image     OSImage   `json:"image"`
	FirstBoot FirstBoot `json:"firstBoot"`
	// Released lists earlier attempts whose receipts may be overwritten.
	Released []string `json:"released,omitempty"`
	// CoreOSInstaller asks for the live system's own coreos-installer in place
	// of Image. It needs FeatureCoreOSInstaller and FirstBootIgnition.
	CoreOSInstaller bool `json:"coreosInstaller,omitempty"`
	// InstallerArgs are the Agent's, and count only with FirstBootIgnition.
	// Without coreos-installer, the agent applies --append-karg and --delete-karg,
	// needs no --copy-network, and refuses the others before it claims.
	InstallerArgs []string `json:"installerArgs,omitempty"`
}

// OSImage is a whole-disk image. SHA256 is of the file as downloaded.
type OSImage struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

// DiskPin identifies a disk and its contents in a way that survives the
// renaming of /dev/sdX.
type DiskPin struct {
	// ID is the disk's inventory ID when it was chosen. It is for messages only.
	ID          string `json:"id"`
	WWN         string `json:"wwn,omitempty"`
	Serial      string `json:"serial,omitempty"`
	ByPath      string `json:"byPath,omitempty"`
	SizeBytes   int64  `json:"sizeBytes"`
	TableDigest string `json:"tableDigest,omitempty"`
}

// Pin returns the disk's identity as it is now.
func (d *Disk) Pin() DiskPin {
	return DiskPin{ID: d.ID, WWN: d.WWN, Serial: d.Serial, ByPath: d.ByPath, SizeBytes: d.SizeBytes, TableDigest: d.TableDigest}
}

// Identifies reports whether d is the pinned device, whatever it holds now.
// The bus position counts only for a disk with neither WWN nor serial.
func (p DiskPin) Identifies(d *Disk) bool {
	if p.SizeBytes != d.SizeBytes || p.WWN != d.WWN || p.Serial != d.Serial {
		return false
	}
	return p.WWN != "" || p.Serial != "" || IsPath(p.ByPath, d.ByPath)
}

// Claim asks for leave to write the first byte. Repeating it is harmless.
type Claim struct {
	Attempt string `json:"attempt"`
	BootID  string `json:"bootID"`
	// Disk is what the agent found after it had locked the device.
	Disk DiskPin `json:"disk"`
}

// Grant is the leave to write, with the first-boot data.
type Grant struct {
	// Files go where the offer's FirstBoot says.
	Files []File `json:"files"`
}

// File is one file of first-boot data.
type File struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

// Stage is a step of an install.
type Stage string

// The stages of a worker, in order. Agents report StageStarting (preflight),
// StageWriting, StageRebooting (the write is complete) and StageFailed.
const (
	StageStarting            Stage = "Starting installation"
	StageInstalling          Stage = "Installing"
	StageWriting             Stage = "Writing image to disk"
	StageWaitingControlPlane Stage = "Waiting for control plane"
	StageRebooting           Stage = "Rebooting"
	StageWaitingIgnition     Stage = "Waiting for ignition"
	StageConfiguring         Stage = "Configuring"
	StageJoined              Stage = "Joined"
	StageDone                Stage = "Done"
	StageFailed              Stage = "Failed"
)

// Progress reports on an attempt. Repeating a report is harmless.
type Progress struct {
	Attempt string `json:"attempt"`
	Stage   Stage  `json:"stage"`
	// Info is a figure such as "45%"; at StageFailed, the cause and the remedy.
	Info string `json:"info,omitempty"`
}
