package firstboot

import "fmt"

// cloud-init runs user scripts once, even if a reboot cuts them short. So the first of them has
// each later boot run ours, until that has succeeded. The turn of per-boot scripts has passed by then.
const (
	scriptName = "zz-rackwake"
	perBoot    = "/var/lib/cloud/scripts/per-boot"
	resumePath = perBoot + "/rackwake"

	beginResuming = `#!/bin/sh
mkdir -p ` + perBoot + `
printf '#!/bin/sh\n%%s\n' "%sexec $(dirname "$0")/` + scriptName + `" >` + resumePath + `
chmod 700 ` + resumePath + `
sync
`
	endResuming = "if [ -e " + resumePath + " ]; then rm " + resumePath + "; sync; fi\n"
)

// resumer returns the first user script.
func (in *Input) resumer() string {
	var guard string
	if in.Kubeadm != nil {
		// A join that fails resets the node, which must not happen to one that has joined meanwhile.
		guard = "[ -e /etc/kubernetes/kubelet.conf ] || "
	}
	return fmt.Sprintf(beginResuming, guard)
}
